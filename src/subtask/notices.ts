// One envelope in the parent's inbox stands for each run that it has not heard of. It is the notice and, once the
// subtask is gone, the receipt. Whoever tells the parent deletes the envelope in the same commit.
import { spoken } from '../gateway/outbound/replies.ts';
import type { Actor } from '../session/actor.ts';
import type { Ending } from '../session/events.ts';
import { plain } from '../session/frame.ts';
import { defineAction, type Effect, type Scope } from '../session/hooks.ts';
import { type Input, post, withdraw } from '../session/inbox.ts';
import { send } from '../session/outbox.ts';
import { language } from '../session/settings.ts';
import type { Turn } from '../session/state.ts';
import { sql } from '../store/database.ts';
import type { Change, Store } from '../store/store.ts';
import { lines } from '../util/text.ts';
import { subtaskPrompts } from './prompts.ts';
import type { Report, Subtask } from './records.ts';
import { subtaskTexts } from './texts.ts';

export interface Unread {
  report: Report;
  /** A turn took the notice, and has not yet ended well. */
  shown: boolean;
}

/** The due time of an envelope that a turn has been shown, so that no other turn takes it. */
const shelved = Number.MAX_SAFE_INTEGER;

const keyOf = ({ id, run }: Pick<Report, 'id' | 'run'>): string => `report:${id}:${run}`;

const reportsIn = (inputs: Turn['inputs']): Report[] =>
  inputs.flatMap(({ source, data }) => (source === 'report' ? [data as Report] : []));

/** Without `wake`, the notice waits for whatever turn comes next. */
export function deliver(subtask: Subtask, report: Report, wake?: { at: number; actor: Actor }): Change[] {
  const { parentId, reportTo, polled } = subtask;
  if (reportTo) return defineAction<Report>(reportTo).post(parentId, report);
  if (polled) return shelve(parentId, report);
  const text = subtaskPrompts.notice(report);
  const notice: Input = { type: 'input', source: 'report', text, actor: wake?.actor, joins: 'same', data: report };
  return post(parentId, notice, { key: keyOf(report), wakeAt: wake?.at ?? 'never', setAt: wake?.at });
}

function shelve(parentId: string, report: Report): Change[] {
  const receipt: Input = { type: 'input', source: 'report', text: plain(''), joins: 'none', data: report };
  return post(parentId, receipt, { key: keyOf(report), dueAt: shelved, wakeAt: 'never' });
}

/** Keeps the record of each notice that a turn takes, in case that turn fails. */
export function keepReceipts({ session }: Scope, inputs: readonly Input[]): Change[] {
  return reportsIn([...inputs]).flatMap((report) => shelve(session.id, report));
}

export async function unreadReports(store: Store, parentId: string): Promise<Unread[]> {
  const rows = await store.all<{ mail: string; due_at: number }>(sql`
    SELECT mail, due_at FROM inbox WHERE session_id = ${parentId} AND key LIKE 'report:%' ORDER BY id`);
  return rows.map((row) => ({ report: JSON.parse(row.mail).data, shown: row.due_at === shelved }));
}

export const markHeard = (parentId: string, report: Report): Change => withdraw(parentId, keyOf(report));

/** Drops what one child, or every child, has sent and the parent has not read. */
export function dropUnread(parentId: string, childId = '%'): Change {
  return sql`
    DELETE FROM inbox WHERE session_id = ${parentId} AND (key LIKE ${`report:${childId}:%`} OR key LIKE ${`note:${childId}:%`})`;
}

/** Ends the wait of the notices that were gathering. Only the parent itself commits this, so it needs no waking. */
export function releaseNotices({ session, now }: Scope): Change {
  return sql`UPDATE inbox SET wake_at = ${now} WHERE session_id = ${session.id} AND key LIKE 'report:%' AND wake_at > ${now}`;
}

/** A turn that ends well has heard what it was shown. If people were left without a word, they are told where to look. */
export function settleReceipts({ session, settings }: Scope, turn: Turn, ending: Ending): Effect[] {
  const finished = reportsIn(turn.inputs).filter(({ status }) => status !== 'stopped');
  const silent = ending.outcome === 'done' && !spoken(ending.text || turn.lastText);
  if (!session.parentId && finished.length > 0 && (silent || ending.outcome === 'failed')) {
    const word = lines(...finished.map(({ name, id }) => subtaskTexts.finishedUnsaid(name, id)));
    return send(session.address, { text: word[settings.get(language)] });
  }
  if (ending.outcome !== 'done') return [];
  return [sql`DELETE FROM inbox WHERE session_id = ${session.id} AND key LIKE 'report:%' AND due_at = ${shelved}`];
}
