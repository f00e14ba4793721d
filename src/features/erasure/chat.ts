// Erases a person from one chat, as a step of that chat's own session.
import { basename } from 'node:path';
import { eraseAuditOfChat, eraseAuditOfSubtask } from '../../authority/audit.ts';
import type { Core } from '../../core.ts';
import { eraseFailedSends } from '../../gateway/commands/history.ts';
import { cancelSchedule, schedulesOf } from '../../schedule/records.ts';
import { defineAction } from '../../session/actions.ts';
import type { Actor } from '../../session/actor.ts';
import { collect } from '../../session/combine.ts';
import { contextOrigin } from '../../session/context.ts';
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
import { selectWork, type WorkRow, workFromRow } from '../../session/work.ts';
import { containing, erasing, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { dropUnread } from '../../subtask/notices.ts';
import { minuteMs } from '../../util/time.ts';
import { Uploads } from '../media/uploads.ts';
import { accountAt } from '../memory/audience.ts';
import { dropSpills } from '../output/spills.ts';
import { eraseFromArchive } from './archive.ts';
import { Scrubber } from './scrub.ts';

export interface Erasure {
  accounts: string[];
  /** It was done once, except in other people's work that was still running. */
  isRepeat?: boolean;
}

export const erasureDue = defineAction<Erasure>('erasure.due');

/** The erasures that wait for the end of someone else's turn. */
const waiting = variable<Erasure[]>('erasure.waiting');

export function resumeErasures({ session, state }: Scope): Effect[] | undefined {
  const erasures = waiting.get(state);
  return erasures && [waiting.set(undefined), ...erasures.flatMap((each) => erasureDue.post(session.id, each))];
}

const select = selectWork();

const actsFor = ({ people }: Actor, accounts: readonly string[]): boolean =>
  people.length > 0 && people.every(({ id }) => accounts.includes(id));

/** The chat's children that hold her words. Those that are still working for someone else are left to finish. */
async function sortChildren(
  { sessions, store }: Core,
  chat: Session,
  accounts: readonly string[],
  holds: (session: Session) => Promise<boolean>,
): Promise<{ going: Session[]; staying: Session[] }> {
  const rows = await store.all<WorkRow>(select`WHERE w.root_id = ${chat.id} AND w.status = 'active'`);
  const forOthers = rows.map(workFromRow).filter(({ actor }) => !actsFor(actor, accounts));
  const sorted = { going: [] as Session[], staying: [] as Session[] };
  for (const child of await sessions.children(chat.id)) {
    const tree = await sessions.subtree(child.id);
    if (!(await Promise.all(tree.map(holds))).includes(true)) continue;
    const isNeeded = forOthers.some(({ runsIn }) => tree.some(({ id }) => id === runsIn));
    sorted[isNeeded ? 'staying' : 'going'].push(child);
  }
  return sorted;
}

function scrubbedHistory(state: SessionState, scrubber: Scrubber): SessionEvent {
  const entries = scrubber.history(state.history);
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
    const { text, images, origin = unknownOrigin, source } = envelope.mail;
    if (source !== 'message' || !scrubber.hasVoice(origin)) return [];
    const parts = scrubber.parts([...partsIn(text), ...(images ?? []).map((image) => ({ image }))]);
    if (parts.length === 0) return [take(envelope)];
    const kept = parts.flatMap((part) => (typeof part === 'object' && 'image' in part ? [part.image] : []));
    const mail = { ...envelope.mail, text: asFramed(parts), images: kept, origin: scrubber.withoutVoice(origin) };
    return [redactMail(envelope, mail)];
  });
}

/** What lies beside the history: her timers and files, saved outputs, and the words of her cards. */
async function eraseBelongings(core: Core, chat: Session, accounts: string[], files: Set<string>): Promise<Change[]> {
  const schedules = (await schedulesOf(core.store, chat.id)).filter(({ person }) => accounts.includes(person.id));
  return [
    ...schedules.flatMap(cancelSchedule),
    ...(await new Uploads(core).forget(
      chat.id,
      accounts,
      [...files].map((path) => basename(path)),
    )),
    // Text that was taken from a file does not record whose file it was.
    ...(await dropSpills(core, sql`SELECT session_id, path FROM spills WHERE session_id = ${chat.id}`)),
    eraseFailedSends(chat.address),
    ...accounts.map(
      (id) => erasing`
        UPDATE audit SET detail = '' WHERE root_id = ${chat.id} AND people LIKE ${containing(JSON.stringify(id))} ESCAPE '!'`,
    ),
  ];
}

export async function eraseFromChat(core: Core, scope: Scope, erasure: Erasure): Promise<Effect[]> {
  const { session, state, now } = scope;
  const { accounts } = erasure;
  const isHerDm = session.address.type === 'dm' && accounts.includes(accountAt(session.address));
  const isHers = (actor: Actor): boolean => isHerDm || actsFor(actor, accounts);
  if (state.turn && !isHers(state.turn.actor)) return [waiting.set([...(waiting.get(state) ?? []), erasure])];
  // Closing a call writes to the history, so that is committed first.
  const calls = state.calls.filter(({ actor }) => isHers(actor)).map(({ id }) => id);
  if (state.turn || calls.length > 0)
    return [...stopEffects(state, { turn: state.turn?.number, calls }), ...erasureDue.post(session.id, erasure)];

  const scrubber = new Scrubber(accounts, session.address.type === 'group');
  // A fork reads this chat's journal, and a workflow's script was written from its history.
  const holds = async (child: Session): Promise<boolean> =>
    isHerDm ||
    child.base?.session === session.id ||
    child.kind === 'workflow' ||
    scrubber.hasVoice(contextOrigin(await core.sessions.stateOf(child)));
  const { going, staying } = await sortChildren(core, session, accounts, holds);
  const isUnfinished = staying.length > 0 || state.calls.some(({ origin }) => scrubber.hasVoice(origin));
  const later = { key: `erasure:${accounts.join(' ')}`, dueAt: now + minuteMs };
  const repeat = isUnfinished ? erasureDue.post(session.id, { accounts, isRepeat: true }, later) : [];
  if (isUnfinished && erasure.isRepeat) return repeat;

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
  const archive = isHerDm ? [] : await eraseFromArchive(core, session.id, scrubber);
  effects.push(...(await scrubInbox(core, session.id, scrubber)));
  return [...effects, ...archive, ...(await eraseBelongings(core, session, accounts, scrubber.files)), ...repeat];
}
