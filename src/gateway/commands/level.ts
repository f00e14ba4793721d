import { clearLevel, setLevel } from '../../authority/authority.ts';
import { enforceBan, unattributedKeys } from '../../authority/bans.ts';
import { showPerson } from '../../authority/cards/approval-text.ts';
import { ownerRank } from '../../authority/decide.ts';
import { listLevels } from '../../authority/people.ts';
import { dmOf, type Person, placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled, Incoming } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { lines, type Text } from '../../util/text.ts';
import { findPerson } from './people.ts';
import { levelTexts as texts } from './texts.ts';

const mostListed = 30;
// Phones turn two hyphens into a dash.
const hereOption = /(?:^|\s)(?:--|[—–]-?)here(?=\s|$)/i;

/** `reset` takes the entry away, so that a group's level gives way to the global one again. */
export type NewLevel = -1 | 0 | 1 | 2 | 'reset';

const spellings: readonly [NewLevel, RegExp][] = [
  [-1, /^([-−–]1|ban|banned|封禁)$/],
  [0, /^(0|member|成员)$/],
  [1, /^(1|trusted|信任)$/],
  [2, /^(2|admin|管理员)$/],
  ['reset', /^(reset|重置)$/],
];

export async function changeLevel(
  core: Core,
  { person, chat }: Asker,
  { target, level, here }: { target: Person; level: NewLevel; here: boolean },
): Promise<Handled> {
  const { authority } = core;
  const place = here ? placeOf(chat.address) : '';
  if (place === undefined) throw new UserError(texts.hereNeedsGroup);
  // A level that holds in one group gives no say over the levels that hold everywhere.
  const where = here ? chat.address : dmOf(person.id);
  await authority.demand(person, where, { capability: 'command:level', risk: 'owner' }, '/level');
  const who = showPerson(target);
  if (authority.isOwner(target)) throw new UserError(texts.isOwner(who));
  const wanted = level === 'reset' ? await authority.rankOf(target, dmOf(target.id)) : level;
  if (target.anonymous && wanted > 0) throw new UserError(texts.anonymous);
  const own = await authority.rankOf(person, where);
  if (own < ownerRank && Math.max(wanted, await authority.rankOf(target, where)) >= own)
    throw new UserError(texts.onlyBelowOwn);

  if (level === 'reset') return { reply: texts.reset(who, here), changes: [clearLevel(target.id, place)] };
  const changed = texts.changed(who, level, here);
  const change = setLevel(target.id, level, place);
  if (level < 0) {
    const unattributed = await unattributedKeys(core, place);
    return {
      reply: lines(changed, texts.workStopped, unattributed.length > 0 && texts.unattributed(unattributed)),
      changes: [change, ...(await enforceBan(core, target, place))],
    };
  }
  const bannedAnyway = here && (await authority.rankOf(target, dmOf(target.id))) < 0;
  return { reply: lines(changed, bannedAnyway && texts.bannedAnyway), changes: [change] };
}

/** A group is shown only its own levels. */
async function overview({ store }: Core, { chat }: Asker): Promise<Text> {
  const place = placeOf(chat.address);
  const entries = await listLevels(store, mostListed + 1, place);
  return lines(
    entries.length > 0 && texts.heading(place !== undefined),
    ...entries.slice(0, mostListed).map((entry) => texts.has(showPerson(entry), entry.level)),
    entries.length > mostListed && '…',
    texts.how,
  );
}

async function run(core: Core, args: string, incoming: Incoming): Promise<Handled> {
  const words = args.replace(hereOption, '').split(/\s+/).filter(Boolean);
  const last = words.at(-1)?.normalize('NFKC').toLowerCase() ?? '';
  const level = spellings.find(([, spelling]) => spelling.test(last))?.[0];
  const named = (level === undefined ? words : words.slice(0, -1)).join(' ');
  const spellsMention = incoming.message.mentions?.some(
    ({ name, handle }) => named === `@${name}` || named === `@${handle}`,
  );
  const isMistyped = /^-?\d{1,2}$/.test(last) || (words.length > 1 && !spellsMention);
  if (level === undefined && isMistyped) throw new UserError(lines(texts.noSuchLevel, texts.how));

  const target = await findPerson(core, named, incoming);
  if (!target && level !== undefined) throw new UserError(lines(texts.nobodyNamed, texts.how));
  if (!target) return { reply: await overview(core, incoming) };
  if (level !== undefined) return changeLevel(core, incoming, { target, level, here: hereOption.test(args) });
  return { reply: texts.has(showPerson(target), await core.authority.rankOf(target, incoming.chat.address)) };
}

export function levelCommand(core: Core): Command {
  return {
    name: 'level',
    usage: '[PERSON] [LEVEL] [--here]',
    help: texts.help,
    risk: 'owner',
    run: (args, incoming) => run(core, args, incoming),
  };
}
