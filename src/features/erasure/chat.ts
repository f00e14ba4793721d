// Erases a person from one chat, as a step of that chat's own session.
import { createReadStream } from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { eraseAuditOfChat, eraseAuditOfSubtask } from '../../authority/audit.ts';
import type { Core } from '../../core.ts';
import { eraseFailedSends } from '../../gateway/commands/history.ts';
import { cancelSchedule, schedulesOf } from '../../schedule/records.ts';
import { defineAction } from '../../session/actions.ts';
import type { Actor } from '../../session/actor.ts';
import { collect } from '../../session/combine.ts';
import { replaceHistory, variable } from '../../session/history.ts';
import { isInput, readInbox, take } from '../../session/inbox.ts';
import { forgetJournal } from '../../session/journal.ts';
import { redactMail } from '../../session/mail-erasure.ts';
import { unknownOrigin } from '../../session/origin.ts';
import { asFramed, partsIn } from '../../session/parts.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { SessionEvent, SessionState } from '../../session/state.ts';
import { stopEffects } from '../../session/stop.ts';
import { containing, erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { dropUnread } from '../../subtask/notices.ts';
import { minuteMs } from '../../util/time.ts';
import { Uploads } from '../media/uploads.ts';
import { accountAt } from '../memory/audience.ts';
import { dropSpills } from '../output/spills.ts';
import { eraseMessages, eraseRepeats, learnFromArchive } from './archive.ts';
import { actsFor, isWorking, sortChildren } from './children.ts';
import { Scrubber } from './scrub.ts';

export interface Erasure {
  accounts: string[];
  /** Words of hers that the chat may repeat, but whose source has already been erased. */
  words?: string[];
  /** It was done once, except in these children and calls of other people, which were still running. */
  awaited?: string[];
}

export const erasureDue = defineAction<Erasure>('erasure.due');

/** Her messages leave the archive last, since a step that is taken again after a crash must find her words there. */
export const messagesDue = defineAction<string[]>('erasure.messages');

export const eraseHerMessages = (core: Core, { session }: Scope, accounts: string[]): Promise<Change[]> =>
  eraseMessages(core, session.id, new Scrubber(accounts, session.address.type === 'group'));

/** The erasures that wait for the end of someone else's turn. */
const waiting = variable<Erasure[]>('erasure.waiting');

export function resumeErasures({ session, state }: Scope): Effect[] | undefined {
  const erasures = waiting.get(state);
  return erasures && [waiting.set(undefined), ...erasures.flatMap((each) => erasureDue.post(session.id, each))];
}

function scrubbedHistory(state: SessionState, scrubber: Scrubber): SessionEvent {
  const entries = scrubber.history(state);
  const history = entries.filter((entry) => entry !== undefined);
  // Some providers refuse a conversation that the model opens.
  const first = history.findIndex(({ role }) => role === 'user');
  const starts = state.turnStarts.map((start) => entries.slice(0, start).filter(Boolean).length);
  const turnStarts = [...new Set(starts)].filter((start) => start < history.length);
  return replaceHistory({ ...state, history, turnStarts }, [], first < 0 ? history.length : first);
}

async function scrubInbox({ store }: Core, chatId: string, scrubber: Scrubber): Promise<Change[]> {
  const inputs = (await readInbox(store, chatId, Number.MAX_SAFE_INTEGER)).filter(isInput);
  return inputs.flatMap((envelope) => {
    const { text, images, origin = unknownOrigin } = envelope.mail;
    if (!scrubber.hasVoice(origin)) return [];
    const parts = scrubber.parts([...partsIn(text), ...(images ?? []).map((image) => ({ image }))]);
    if (parts.length === 0) return [take(envelope)];
    const kept = parts.flatMap((part) => (typeof part === 'object' && 'image' in part ? [part.image] : []));
    const mail = { ...envelope.mail, text: asFramed(parts), images: kept };
    return [redactMail(envelope, mail)];
  });
}

/** A saved output that was made from her message or her file shows that by its beginning. */
const examinedBytes = 2 ** 16;

async function eraseOutputs(core: Core, chatId: string, { echoes }: Scrubber): Promise<Change[]> {
  const changes: Change[] = [];
  for (const { path } of await core.store.all<{ path: string }>(
    sql`SELECT path FROM spills WHERE session_id = ${chatId}`,
  )) {
    const beginning = await readText(createReadStream(path, { end: examinedBytes })).catch(() => '');
    const row = sql`SELECT session_id, path FROM spills WHERE session_id = ${chatId} AND path = ${path}`;
    if (echoes.foundIn(beginning).length > 0) changes.push(...(await dropSpills(core, row)));
  }
  return changes;
}

/** What lies beside the history: her timers and files, saved outputs, and the words of her cards. */
async function eraseBelongings(core: Core, chat: Session, accounts: string[], scrubber: Scrubber): Promise<Change[]> {
  const schedules = (await schedulesOf(core.store, chat.id)).filter(({ person }) => accounts.includes(person.id));
  return [
    ...schedules.flatMap(cancelSchedule),
    ...(await new Uploads(core).forget(chat.id, accounts, [...scrubber.files])),
    ...(await eraseOutputs(core, chat.id, scrubber)),
    eraseFailedSends(chat.address),
    ...accounts.map(
      (id) => erasing`
        UPDATE audit SET detail = '' WHERE root_id = ${chat.id} AND people LIKE ${containing(JSON.stringify(id))} ESCAPE '!'`,
    ),
  ];
}

function repeatLater({ session, now }: Scope, erasure: Erasure): Change[] {
  const key = `erasure:${erasure.accounts.join(' ')}`;
  return erasureDue.post(session.id, erasure, { key, dueAt: now + minuteMs });
}

async function isAnyOpen(core: Core, { calls }: SessionState, ids: readonly string[] = []): Promise<boolean> {
  if (calls.some(({ id }) => ids.includes(id))) return true;
  return (await Promise.all(ids.map((id) => isWorking(core, id)))).includes(true);
}

export async function eraseFromChat(core: Core, scope: Scope, erasure: Erasure): Promise<Effect[]> {
  const { session, state } = scope;
  const { accounts } = erasure;
  const isHerDm = session.address.type === 'dm' && accounts.includes(accountAt(session.address));
  const isHers = (actor: Actor): boolean => isHerDm || actsFor(actor, accounts);
  if (state.turn && !isHers(state.turn.actor)) return [waiting.set([...(waiting.get(state) ?? []), erasure])];
  // Closing a call writes to the history, so that is committed first.
  const calls = state.calls.filter(({ actor }) => isHers(actor)).map(({ id }) => id);
  if (state.turn || calls.length > 0)
    return [...stopEffects(state, { turn: state.turn?.number, calls }), ...erasureDue.post(session.id, erasure)];

  if (await isAnyOpen(core, state, erasure.awaited)) return repeatLater(scope, erasure);

  const scrubber = new Scrubber(accounts, session.address.type === 'group');
  const recent = state.history.flatMap((entry) => ('parts' in entry ? entry.parts : []));
  for (const text of erasure.words ?? []) scrubber.echoes.add(text);
  if (!isHerDm) await learnFromArchive(core, session.id, scrubber, recent);
  const { going, staying, phrases } = await sortChildren(core, session, scrubber, isHers);
  const openCalls = state.calls.filter(({ origin }) => scrubber.hasVoice(origin));
  const awaited = [...staying, ...openCalls].map(({ id }) => id);
  const words = [...phrases, ...openCalls.flatMap(({ made }) => scrubber.echoes.foundIn(made.arguments))];
  const repeat = awaited.length > 0 ? repeatLater(scope, { accounts, words, awaited }) : [];

  const effects: Effect[] = [
    isHerDm ? replaceHistory(state, [], state.history.length) : scrubbedHistory(state, scrubber),
  ];
  if (!staying.some(({ base }) => base)) effects.push(forgetJournal(session));
  for (const { id } of going) {
    effects.push(...(await eraseAuditOfSubtask(core.store, core.sessions, id)), ...(await core.sessions.remove(id)));
    effects.push(...dropUnread(session.id, id));
  }
  if (isHerDm)
    effects.push(...(await collect(core.features, (each) => each.clearing?.(scope))), eraseAuditOfChat(session.id));
  else effects.push(...(await eraseRepeats(core, session.id, scrubber)), ...messagesDue.post(session.id, accounts));
  effects.push(...(await scrubInbox(core, session.id, scrubber)));
  return [...effects, ...(await eraseBelongings(core, session, accounts, scrubber)), ...repeat];
}
