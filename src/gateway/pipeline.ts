// The way of every message: access, card answers, commands, trigger, limits, and then the session's inbox.
import type { InboundMessage } from '../adapters/adapter.ts';
import { readApproval, readCardTag } from '../authority/card.ts';
import { oneLine } from '../base/strings.ts';
import type { Core } from '../core.ts';
import type { Handled, Incoming } from '../feature.ts';
import { send, tagOf } from '../outbox/outbox.ts';
import { insertSession, newChat } from '../session/records.ts';
import { language } from '../session/settings.ts';
import type { Change } from '../store/store.ts';
import { inLanguage } from '../texts/text.ts';
import { checkAccess } from './access.ts';
import type { Claims } from './claims.ts';
import { readCommand, runCommand } from './commands.ts';
import { intake } from './intake.ts';
import { markNewest } from './seen.ts';
import { trigger } from './trigger.ts';

export async function receiveMessage(core: Core, claims: Claims, message: InboundMessage): Promise<Change[]> {
  const { address, sender: person } = message;
  const now = core.clock.now();
  const known = await core.sessions.chatAt(address);
  const chat = known ?? newChat(address, oneLine(message.chatTitle ?? (address.type === 'dm' ? person.name : '')), now);
  const rank = await core.authority.rankOf(person, address);
  if (rank < 0) return [];
  const incoming: Incoming = { message, person, chat, rank, settings: await core.settings.of(chat), now };

  const typed = readCommand(message);
  if (typed?.name === 'claim') return withReply(incoming, await claims.answer(incoming, typed.args));
  const access = await checkAccess(core, incoming, typed);
  if (!access.admitted) return withReply(incoming, access);

  const changes = [...(known ? [] : insertSession(chat)), markNewest(chat.id, message), ...(access.changes ?? [])];
  for (const feature of core.features) if (feature.heard) changes.push(...((await feature.heard(incoming)) ?? []));
  const handled =
    (await answerCard(core, incoming)) ??
    (typed && (await runCommand(core, incoming, typed))) ??
    (await converse(core, incoming));
  return [...changes, ...withReply(incoming, handled)];
}

/** A card is known by the id of the quoted message, so no text can pass for one. */
async function answerCard(core: Core, { message, person }: Incoming): Promise<Handled | undefined> {
  if (!message.quote || message.forwarded) return undefined;
  const id = readCardTag(await tagOf(core.store, message.address, message.quote.id))?.id;
  if (!id) return undefined;
  const isQuestion = (await core.cards.get(id))?.kind === 'question';
  const words = message.text.trim();
  const given = isQuestion && words && !readCommand(message) ? { choice: 'text', text: words } : readApproval(words);
  if (!given) return undefined;
  const { reply, changes } = await core.cards.answer(id, person, given);
  // A valid answer shows on the card itself.
  return changes ? { changes } : { reply };
}

async function converse(core: Core, incoming: Incoming): Promise<Handled> {
  const { opensTurn, changes = [] } = await trigger(core, incoming);
  if (!opensTurn) {
    const kept = await Promise.all(core.features.map((feature) => feature.overheard?.(incoming)));
    return { changes: [...changes, ...kept.flatMap((each) => each ?? [])] };
  }
  for (const feature of core.features) {
    const declined = await feature.decline?.(incoming);
    if (declined) return declined;
  }
  const taken = await intake(core, incoming, opensTurn);
  return { ...taken, changes: [...changes, ...(taken.changes ?? [])] };
}

function withReply({ message, settings }: Incoming, { reply, changes = [] }: Handled): Change[] {
  if (!reply) return [...changes];
  const outgoing =
    typeof reply === 'object' && 'text' in reply ? reply : { text: inLanguage(reply, settings.get(language)) };
  const replyTo = message.address.type === 'group' ? message.id : undefined;
  // The reply goes first, so that it is read before whatever the changes set off.
  return [...send(message.address, { replyTo, urgent: true, ...outgoing }), ...changes];
}
