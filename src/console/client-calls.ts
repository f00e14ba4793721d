// How an MCP client's tool call reaches the session runner, and how its result comes back. The call is posted to the
// parent session that all clients share. The result is stored, because another process may have run the call.
import type { Core } from '../core.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import { unattended } from '../session/actor.ts';
import { forgetJournal } from '../session/journal.ts';
import { insertSession, newChat, type Session, sessionChanged } from '../session/records.ts';
import type { OpenCall } from '../session/state.ts';
import { sql } from '../store/database.ts';
import { type Change, commitDecision } from '../store/store.ts';
import { markHeard, type Run } from '../subtask/notices.ts';
import { waitAtMost } from '../util/async.ts';
import { UserError } from '../util/errors.ts';
import { parseJson } from '../util/json.ts';
import { mcpAddress, mcpKind, owner } from './places.ts';

export const resultsTable = `CREATE TABLE errand_console_call_results (
  call_id TEXT PRIMARY KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  at BIGINT NOT NULL,
  result TEXT NOT NULL
)`;

export interface CallResult {
  text: string;
  isError?: boolean;
}

/** A hint from another process can be lost, so a waiting request also looks this often. */
const pollMs = 2000;

const callMade = defineAction<OpenCall['made']>('console.call');
const callEnded = defineAction<CallResult & { type: 'result' | 'closed'; call: string }>('console.call-ended');
/** Without an id, every client has gone. */
const clientLeft = defineAction<string | undefined>('console.client-left');

export const clientCallHandlers: readonly Handler[] = [
  // Whoever has the token was given it by the owner, who is not watching.
  callMade.handledBy((_, made) => [
    { type: 'called', made, actor: unattended({ people: [owner] }), answerTo: callEnded.name },
  ]),
  callEnded.handledBy(({ session, state, now }, { type, call, text, isError }) => {
    const result: CallResult = { text, isError: isError || type === 'closed' };
    return [
      sql`INSERT INTO errand_console_call_results VALUES (${call}, ${session.id}, ${now}, ${JSON.stringify(result)})`,
      // No model reads this journal, and it would otherwise keep every task and result for ever.
      { type: 'checkpoint', state: structuredClone(state) },
      // Erasing would rebuild SQLite's file at each call. Deleting a subtask does that, and takes these traces with it.
      { ...forgetJournal(session), erases: false },
    ];
  }),
  clientLeft.handledBy(({ state }, id) =>
    state.calls.filter((call) => !id || call.id === id).map((call) => ({ type: 'abandoned', call: call.id })),
  ),
];

/** The parent of every subtask that a client starts, and the changes that create it if it is new. */
export async function clientSession({ sessions, clock }: Core): Promise<{ session: Session; changes: Change[] }> {
  const known = await sessions.chatAt(mcpAddress);
  const session = known ?? { ...newChat(mcpAddress, 'MCP clients', clock.now()), kind: mcpKind };
  return { session, changes: known ? [] : insertSession(session) };
}

/** A result counts as read only here, so one that no request fetches is kept for the next call. */
function handOver(parentId: string, result: CallResult): { result: CallResult; changes: Change[] } {
  const { unheard, ...rest }: { unheard?: Run[] } = Object(parseJson(result.text));
  // Other tools' results, and errors, list no runs.
  if (!unheard) return { result, changes: [] };
  return { result: { ...result, text: JSON.stringify(rest) }, changes: unheard.map((run) => markHeard(parentId, run)) };
}

/** Resolves to the call's result. If `signal` aborts first, the call is stopped. */
export async function callAsClient(core: Core, made: OpenCall['made'], signal: AbortSignal): Promise<CallResult> {
  const { store, sessions } = core;
  const { session } = await commitDecision(store, async () => {
    const { session, changes } = await clientSession(core);
    return { session, changes: [...changes, ...callMade.post(session.id, made)] };
  });

  let wake = (): void => undefined;
  const stopListening = store.on(sessionChanged, (id) => id === session.id && wake());
  signal.addEventListener('abort', () => wake(), { once: true });
  try {
    while (!signal.aborted) {
      const woken = new Promise<void>((resolve) => (wake = resolve));
      const row = await store.get<{ result: string }>(
        sql`SELECT result FROM errand_console_call_results WHERE call_id = ${made.id}`,
      );
      if (row && !signal.aborted) {
        const { result, changes } = handOver(session.id, JSON.parse(row.result));
        await store.commit([sql`DELETE FROM errand_console_call_results WHERE call_id = ${made.id}`, ...changes]);
        return result;
      }
      if ((await sessions.get(session.id))?.createdAt !== session.createdAt)
        throw new UserError('The owner deleted the session "MCP clients" with its subtasks before this call ended.');
      await waitAtMost(pollMs, woken);
    }
  } finally {
    stopListening();
  }
  await store.commit(clientLeft.post(session.id, made.id));
  throw signal.reason;
}

/** Stops the calls whose requests ended with the last process. With a shared database, another may still hold them. */
export async function stopOrphanedCalls({ config, sessions, store }: Core): Promise<void> {
  const session = config.values.database ? undefined : await sessions.chatAt(mcpAddress);
  if (session) await store.commit(clientLeft.post(session.id, undefined));
}

/** A result is left behind when its client has gone. */
export function forgetResultsBefore(time: number): Change {
  return sql`DELETE FROM errand_console_call_results WHERE at < ${time}`;
}
