// Every message passes these checks in order: access, card answer, command, trigger and rate limit. They write
// nothing, and return the changes that the gateway then commits together.

import type { InboundMessage, InboundPress } from '../../adapters/adapter.ts';
import { type Answer, readApproval, readCardTag } from '../../authority/cards/card.ts';
import { ownerRank } from '../../authority/decide.ts';
import type { Address, OutgoingMessage, Person } from '../../chat.ts';
import { type SettingValues, suggestSetting } from '../../config/settings/settings.ts';
import type { Core } from '../../core.ts';
import type { Act, Handled, Incoming } from '../../feature.ts';
import { collect, firstAnswer } from '../../session/combine.ts';
import { send, sendToMember, tagOf } from '../../session/outbox.ts';
import { insertSession, newChat } from '../../session/records.ts';
import { language, languageFor } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';
import { inLanguage } from '../../util/text.ts';
import { isForThisBot, readCommand, runCommand, type TypedCommand } from '../commands/run.ts';
import { checkAccess } from './access.ts';
import type { Claims } from './claims.ts';
import { intake } from './intake.ts';
import { markNewest } from './seen.ts';
import { throttle } from './throttle.ts';
import { followTitle } from './title.ts';
import { type Triggered, trigger } from './trigger.ts';

export interface Received {
  changes: readonly Change[];
  /** This is shown to whoever pressed a button. */
  answer?: string;
}

/** What a message asks for, and the work that it takes. */
interface Request {
  kind: Act['kind'];
  isOverheard?: boolean;
  handle(): Promise<Handled>;
}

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

  const { kind, handle, isOverheard = false } = await readRequest(core, incoming, typed);
  const skipped = await throttle(core, { kind, key: message.key, sentAt: message.at, ...incoming });
  if (skipped) return withReply(incoming, skipped);

  const naming = known ? await followTitle(core, incoming) : insertSession(chat);
  const changes = [...naming, markNewest(chat.id, message), ...(access.changes ?? [])];
  // In a DM, what is said later without a message to go by, such as a reminder, is for this person too.
  const preferred = languageFor(incoming.settings, person);
  if (address.type === 'dm' && preferred !== incoming.settings.get(language))
    changes.push(suggestSetting(chat, language.key, preferred));
  const heard = { isOverheard, ...incoming };
  changes.push(...(await collect(core.features, (feature) => feature.heard?.(heard))));
  return [...changes, ...withReply(incoming, await handle())];
}

/** Looks up a person's chat, level and settings. A chat that is new is not stored. */
export async function contextOf(core: Core, address: Address, person: Person): Promise<Omit<Incoming, 'message'>> {
  const now = core.clock.now();
  const chat = (await core.sessions.chatAt(address)) ?? newChat(address, '', now);
  const rank = await core.authority.rankOf(person, address);
  return { person, chat, rank, now, settings: await core.settings.of(chat) };
}

export async function receivePress(
  core: Core,
  { key, address, sender: person, data }: InboundPress,
): Promise<Received> {
  const { settings, now } = await contextOf(core, address, person);
  const { id = '', choice = '' } = readCardTag(data) ?? {};
  const { reply, changes = [] }: Handled =
    (await throttle(core, { kind: 'command', key, person, settings, now })) ??
    (await core.cards.answer(id, person, { choice }));
  return { changes, answer: reply ? core.mask(outgoing(reply, settings, person).text) : undefined };
}

async function readRequest(core: Core, incoming: Incoming, typed: TypedCommand | undefined): Promise<Request> {
  const answer = (await readCardAnswer(core, incoming)) ?? (typed ? undefined : await readPlainAnswer(core, incoming));
  if (answer) return { kind: 'command', handle: () => answerCard(core, incoming, answer) };
  if (typed && isForThisBot(core, incoming, typed))
    return { kind: 'command', handle: () => runCommand(core, incoming, typed) };
  const triggered = await trigger(core, incoming);
  // Joining in has its own cooldown, and is not the speaker's doing.
  const kind = triggered.opensTurn === 'addressed' ? 'turn' : 'overheard';
  return { kind, isOverheard: !triggered.opensTurn, handle: () => converse(core, incoming, triggered) };
}

const mostCardsConsidered = 50;

interface CardAnswer {
  id: string;
  given: Omit<Answer, 'by'>;
}

/** A card is known by the id of the quoted message, so no text can pass for one. */
async function readCardAnswer(core: Core, { message }: Incoming): Promise<CardAnswer | undefined> {
  if (!message.quote || message.forwarded) return undefined;
  const id = readCardTag(await tagOf(core.store, message.address, message.quote.id))?.id;
  if (!id) return undefined;
  const isQuestion = (await core.cards.get(id))?.kind === 'question';
  const words = message.text.trim();
  const given = isQuestion && words && !readCommand(message) ? { choice: 'text', text: words } : readApproval(words);
  return given && { id, given };
}

/** In a DM, plain words answer the open question. With several open, only a quote says which one is meant. */
async function readPlainAnswer({ cards }: Core, { message, chat, now }: Incoming): Promise<CardAnswer | undefined> {
  const { address, quote, forwarded, attachments } = message;
  const text = message.text.trim();
  if (address.type !== 'dm' || !text || quote || forwarded || attachments?.length) return undefined;
  const shown = await cards.shownIn(chat, 'question', mostCardsConsidered);
  const [question, another] = shown.filter(({ expiresAt }) => now < expiresAt);
  return question && !another ? { id: question.id, given: { choice: 'text', text } } : undefined;
}

async function answerCard({ cards }: Core, { person }: Incoming, { id, given }: CardAnswer): Promise<Handled> {
  const { reply, changes } = await cards.answer(id, person, given);
  // A valid answer shows on the card itself.
  return changes ? { changes } : { reply };
}

async function converse(core: Core, incoming: Incoming, { opensTurn, changes = [] }: Triggered): Promise<Handled> {
  if (!opensTurn) return { changes };
  const declined = await firstAnswer(core.features, (feature) => feature.decline?.(incoming));
  if (declined) return declined;
  const taken = await intake(core, incoming, opensTurn);
  return { ...taken, changes: [...changes, ...(taken.changes ?? [])] };
}

function outgoing(reply: NonNullable<Handled['reply']>, settings: SettingValues, person: Person): OutgoingMessage {
  return typeof reply === 'object' && 'text' in reply
    ? reply
    : { text: inLanguage(reply, languageFor(settings, person)) };
}

function withReply({ message, person, rank, settings }: Incoming, { reply, changes = [] }: Handled): Change[] {
  if (!reply) return [...changes];
  const replyTo = message.address.type === 'group' ? message.id : undefined;
  const answer = { replyTo, urgent: true, ...outgoing(reply, settings, person) };
  const sending =
    rank === ownerRank
      ? send(message.address, answer)
      : sendToMember(message.address, answer, { id: person.id, inTurn: changes.length > 0 ? 1 : 0 });
  // A reply that confirms changes keeps its turn, so that it is read before whatever they set off.
  return [...sending, ...changes];
}
