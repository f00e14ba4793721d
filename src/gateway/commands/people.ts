// Finds the person whom a command names by id, handle, mention or reply. Display names are never matched, because
// anyone can copy one.

import { peopleByHandle, personById } from '../../authority/people.ts';
import { isLocal, type Person, splitPersonId } from '../../chat.ts';
import { isAccountId } from '../../config/adapters.ts';
import { isConnected, offers } from '../../config/platform-setups.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';

const texts = {
  unknownPerson: (typed: string): Text => ({
    en: `I do not know who "${typed}" is, and I do not go by names. Reply to one of their messages, or give the id that /whoami shows them.`,
    zh: `我不知道“${typed}”是谁，也不按名字认人。请回复对方的消息，或给出对方用 /whoami 查到的 ID。`,
  }),
};

/** The platforms that are known to be in use, the asker's first. */
function platformsOf({ authority, platforms, config }: Core, here: string): string[] {
  const connected = platforms.connections.map(({ adapter }) => adapter.platform);
  const configured = offers.filter((offer) => isConnected(config.values, offer)).map(({ platform }) => platform);
  const ofOwners = authority.owners.map((id) => splitPersonId(id).platform);
  return [...new Set([here, ...connected, ...configured, ...ofOwners])];
}

/** Reads a person's or a group's id. A bare number is one on this platform, or on the only real one. */
export function readId(core: Core, typed: string, here: string): string | undefined {
  const known = platformsOf(core, here);
  const real = known.filter((platform) => !isLocal(platform));
  const implied = isLocal(here) && real.length === 1 ? real[0] : here;
  const plain = typed.normalize('NFKC').replace(/^<@!?(\d+)>$/, '$1');
  if (/^-?\d+$/.test(plain)) return implied && !isLocal(implied) ? `${implied}:${plain}` : undefined;
  const [, prefix = '', account = ''] = /^([\w-]+):\s?(\S+)$/.exec(plain) ?? [];
  const platform = prefix.toLowerCase();
  return known.includes(platform) && isAccountId(platform, account) ? `${platform}:${account}` : undefined;
}

/** With nothing typed, it is the author of the quoted message. */
export async function findPerson(core: Core, typed: string, { message }: Incoming): Promise<Person | undefined> {
  const { quote, mentions = [], address } = message;
  if (!typed) return quote?.fromBot ? undefined : quote?.sender;
  const [mentioned, ...others] = mentions;
  if (mentioned && others.length === 0 && typed.startsWith('@')) return mentioned;

  const id = readId(core, typed, address.platform);
  if (id) return (await personById(core.store, id)) ?? { id, name: '' };
  const holders = /^@\S+$/.test(typed) ? await peopleByHandle(core.store, typed.slice(1)) : [];
  const candidates = holders.filter(
    (person) => isLocal(address.platform) || person.id.startsWith(`${address.platform}:`),
  );
  if (candidates.length === 1) return candidates[0];
  throw new UserError(texts.unknownPerson(oneLine(typed)));
}
