// One envelope in the parent's inbox stands for each run that it has not heard of. It is the notice and, once the
// subtask is gone, the receipt. Whoever tells the parent deletes the envelope in the same commit.

import { spoken } from '../gateway/outbound/replies.ts';
import { defineAction } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { plain } from '../session/frame.ts';
import { hastenGroup, type Input, readGroup, withdraw, withdrawGroup } from '../session/inbox.ts';
import { send } from '../session/outbox.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { language } from '../session/settings.ts';
import type { Ending, Turn } from '../session/state.ts';
import { postReport, reportKey, type WorkReport } from '../session/work.ts';
import type { Change, Store } from '../store/store.ts';
import { lines } from '../util/text.ts';
import type { RunOutcome, Tally } from './life.ts';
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

/** The source of a notice, and so the group of its key. */
const source = 'report';

const reportsIn = (inputs: Turn['inputs']): Report[] =>
  inputs.flatMap((input) => (input.source === source ? [input.data as Report] : []));

export function reportOf(
  { id, name, task, run, startedAt }: Subtask,
  spent: Tally,
  outcome: RunOutcome,
  now: number,
): Report {
  const { tokens, toolCalls, refused } = spent;
  const costs = { tokens, toolCalls, durationMs: now - startedAt };
  return { id, name, task, run, ...outcome, ...costs, refused: refused.length > 0 ? refused : undefined };
}

/** How the parent is told. Without `wake`, the notice waits for whatever turn comes next. */
export function noticeOf(
  { reportTo, polled }: Subtask,
  report: Report,
  wake?: { at: number; actor: Actor },
): WorkReport {
  if (reportTo) return defineAction<Report>(reportTo).mail(report);
  if (polled) return receiptOf(report);
  return {
    source,
    text: subtaskPrompts.notice(report),
    actor: wake?.actor,
    data: report,
    wakeAt: wake?.at ?? 'never',
    setAt: wake?.at,
  };
}

function receiptOf(report: Report): WorkReport {
  return { source, text: plain(''), data: report, dueAt: shelved, wakeAt: 'never' };
}

/** Keeps the record of each notice that a turn takes, in case that turn fails. */
export function keepReceipts({ session }: Scope, inputs: readonly Input[]): Change[] {
  return reportsIn([...inputs]).flatMap((report) =>
    postReport({ ...report, sessionId: session.id }, receiptOf(report)),
  );
}

export async function unreadReports(store: Store, parentId: string): Promise<Unread[]> {
  const waiting = await readGroup(store, parentId, source);
  return waiting.map(({ mail, dueAt }) => ({ report: (mail as Input).data as Report, shown: dueAt === shelved }));
}

export const markHeard = (parentId: string, report: Report): Change => withdraw(parentId, reportKey(source, report));

/** Drops what one child, or every child, has sent and the parent has not read. */
export function dropUnread(parentId: string, childId?: string): Change[] {
  return [source, 'note'].map((group) => withdrawGroup(parentId, childId ? `${group}:${childId}` : group));
}

/** Ends the wait of the notices that were gathering. Only the parent itself commits this, so it needs no waking. */
export function releaseNotices({ session, now }: Scope): Change {
  return hastenGroup(session.id, source, now);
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
  return [withdrawGroup(session.id, source, shelved)];
}
