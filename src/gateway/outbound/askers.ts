// Remembers which message asked for each piece of background work, so that its result can reply to that message.

import type { OutgoingMessage, Person } from '../../chat.ts';
import { variable } from '../../session/history.ts';
import { isInput, readInbox } from '../../session/inbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Ending, SessionState, Turn } from '../../session/state.ts';
import { runningWork, selectWork, type WorkRow, workFromRow } from '../../session/work.ts';
import type { Store } from '../../store/store.ts';
import type { MessageData } from '../inbound/intake.ts';
import { spoken } from './spoken.ts';

interface Asker {
  messageId?: string;
  person: Person;
}

/** `id` is that of a piece of work, or the task of a turn whose calls went on without it. */
const askers = variable<(Asker & { id: string; run?: number })[]>('chat.askers');

/** The kinds of work that end with a result, and the sources of the inputs that bring one. */
const resultKinds = ['subtask', 'workflow', 'job'];
const resultSources = ['report', 'workflow', 'job'];
/** The result of work that has ended may still be on its way. */
const endedKept = 20;

const select = selectWork();

/** The last message of the turn that was addressed to the bot. */
export function lastAddressed({ inputs }: Turn): Asker | undefined {
  const input = inputs.findLast(
    ({ source, data }) => source === 'message' && (data as MessageData).occasion === 'addressed',
  );
  const person = input?.actor?.people[0];
  return person && { messageId: (input.data as MessageData).id, person };
}

/** Who asked for the work whose result this turn has heard. */
function earlierAsker(state: SessionState, turn: Turn): Asker | undefined {
  const ids = turn.inputs.map(({ source, data }) => {
    if (source === 'outcome') return turn.task;
    return resultSources.includes(source) ? (data as { id?: string } | undefined)?.id : undefined;
  });
  return askers.get(state)?.findLast(({ id }) => ids.includes(id));
}

/** How the turn's words are addressed. Whoever asked for background work may have looked away, and so is pinged. */
export function addressing({ session, state }: Scope, turn: Turn): Pick<OutgoingMessage, 'replyTo' | 'mention'> {
  const inGroup = session.address.type === 'group';
  const present = lastAddressed(turn);
  if (present) return { replyTo: inGroup ? present.messageId : undefined };
  const asker = earlierAsker(state, turn);
  return { replyTo: asker?.messageId, mention: inGroup && !asker?.person.anonymous ? asker?.person : undefined };
}

/** For the end of a chat's turn. The work that it started belongs to whoever asked for the turn. */
export async function noteAskers(store: Store, { session, state }: Scope, turn: Turn): Promise<Effect[]> {
  if (turn.calls === 0 && !turn.inputs.some(({ source }) => source === 'outcome')) return [];
  const asker = lastAddressed(turn) ?? earlierAsker(state, turn);
  if (!asker) return [];
  const rows = await store.all<WorkRow>(select`
    WHERE w.session_id = ${session.id} AND (w.status = 'active' OR w.started_at >= ${turn.startedAt})`);
  const work = rows.map(workFromRow).filter(({ kind }) => resultKinds.includes(kind));
  const tasks = state.calls.flatMap(({ task }) => task ?? []);
  const known = askers.get(state) ?? [];
  const started = [...work, ...(tasks.includes(turn.task) ? [{ id: turn.task, run: undefined }] : [])].filter(
    ({ id, run }) => !known.some((each) => each.id === id && each.run === run),
  );
  if (started.length === 0) return [];

  const open = new Set([...work.map(({ id }) => id), ...tasks]);
  const kept = known.filter(
    ({ id }, index) => !started.some((each) => each.id === id) && (open.has(id) || index >= known.length - endedKept),
  );
  const { messageId, person } = asker;
  return [askers.set([...kept, ...started.map(({ id, run }) => ({ id, run, messageId, person }))])];
}

/** Whether more results are to come, for which a model that stays silent may be waiting. */
async function awaitsResults(store: Store, { session, now }: Scope): Promise<boolean> {
  if ((await runningWork(store, session)).some(({ kind }) => resultKinds.includes(kind))) return true;
  const waiting = (await readInbox(store, session.id, now)).filter(isInput);
  return waiting.some(({ mail, wakeAt }) => wakeAt !== undefined && resultSources.includes(mail.source));
}

/** Whether a chat is left without a word of the results that its turn heard. */
export async function leavesUntold(store: Store, scope: Scope, turn: Turn, ending: Ending): Promise<boolean> {
  if (ending.outcome !== 'done') return ending.outcome === 'failed';
  return !spoken(ending.text) && !spoken(turn.lastText) && !(await awaitsResults(store, scope));
}
