// How a parent hears of its subtasks. Each run that it has not heard of is one envelope in its inbox: first a notice
// that opens a turn, and then a receipt that only `check_subtask` reads. Whatever gives the parent the result deletes
// that envelope in the same commit, so a result is neither lost nor told twice.

import type { Core } from '../core.ts';
import { addressing, leavesUntold } from '../gateway/outbound/askers.ts';
import { defineAction } from '../session/actions.ts';
import type { Actor } from '../session/actor.ts';
import { type Framed, frame, nest, plain } from '../session/frame.ts';
import { noteIfNew, variable } from '../session/history.ts';
import { hastenGroup, type Input, readGroup, withdraw, withdrawGroup } from '../session/inbox.ts';
import { mergeOrigins, saidAloud } from '../session/origin.ts';
import { send } from '../session/outbox.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { language } from '../session/settings.ts';
import type { Ending, Turn } from '../session/state.ts';
import { postReport, reportKey, type WorkReport } from '../session/work.ts';
import type { Change, Store } from '../store/store.ts';
import { oneLine } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import type { RunOutcome, Tally } from './life.ts';
import { type Report, recentChildren, reportOrigin, type Subtask } from './records.ts';

export interface Unread {
  report: Report;
  /** A turn took the notice, and has not yet ended well. */
  shown: boolean;
}

/** The due time of an envelope that a turn has been shown, so that no other turn takes it. */
const shelved = Number.MAX_SAFE_INTEGER;

/** The source of a notice, and so the group of its key. */
const source = 'report';

const reportsIn = (inputs: readonly Pick<Input, 'source' | 'data'>[]): Report[] =>
  inputs.flatMap((input) => (input.source === source ? [input.data as Report] : []));

export function reportOf(
  { id, name, task, origin, run, startedAt }: Subtask,
  spent: Tally,
  outcome: RunOutcome,
  now: number,
): Report {
  const { tokens, toolCalls, refused } = spent;
  const costs = { tokens, toolCalls, durationMs: now - startedAt };
  return { id, name, task, origin, run, ...outcome, ...costs, refused: refused.length > 0 ? refused : undefined };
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
    text: noticeText(report),
    origin: reportOrigin(report),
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
  return reportsIn(inputs).flatMap((report) => postReport({ ...report, sessionId: session.id }, receiptOf(report)));
}

export async function unreadReports(store: Store, parentId: string): Promise<Unread[]> {
  const waiting = await readGroup(store, parentId, source);
  return waiting.map(({ mail, dueAt }) => ({ report: (mail as Input).data as Report, shown: dueAt === shelved }));
}

export type Run = Pick<Report, 'id' | 'run'>;

export const markHeard = (parentId: string, report: Run): Change => withdraw(parentId, reportKey(source, report));

/** Drops what one child, or every child, has sent and the parent has not read. */
export function dropUnread(parentId: string, childId?: string): Change[] {
  return [source, 'note'].map((group) => withdrawGroup(parentId, childId ? `${group}:${childId}` : group));
}

/** Ends the wait of the notices that were gathering. Only the parent itself commits this, so it needs no waking. */
export function releaseNotices({ session, now }: Scope): Change {
  return hastenGroup(session.id, source, now);
}

/** A turn that ends well has heard what it was shown. If people were left without a word, they are told where to look. */
export async function settleReceipts(store: Store, scope: Scope, turn: Turn, ending: Ending): Promise<Effect[]> {
  const { session, settings } = scope;
  const finished = reportsIn(turn.inputs).filter(({ status }) => status !== 'stopped');
  if (!session.parentId && finished.length > 0 && (await leavesUntold(store, scope, turn, ending))) {
    const word = lines(...finished.map(({ name, id }) => finishedUnsaid(name, id)));
    return send(session.address, { text: word[settings.get(language)], ...addressing(scope, turn) });
  }
  if (ending.outcome !== 'done') return [];
  return [withdrawGroup(session.id, source, shelved)];
}

const topic = 'subtasks';
const endedListed = 20;

/** Set while the session has children or receipts, so that no other session pays for a query. */
export const isParent = variable<true>('subtask.parent');

/** Tells a parent where its children stand. It is a note at the end of the history, so that nothing earlier changes. */
export async function statusNote({ store }: Core, { session, state }: Scope): Promise<Effect[]> {
  const children = await recentChildren(store, session.id, endedListed);
  const inThisTurn = reportsIn(state.turn?.inputs ?? []);
  const unread = await unreadReports(store, session.id);
  const receipts = unread.filter(({ report: { id } }) => ![...inThisTurn, ...children].some((each) => each.id === id));
  const note = statusText(children, receipts);
  // Names are shown in the chat, and nothing else that is private is listed.
  const listed = [...children.map(({ origin }) => origin), ...receipts.map(({ report }) => reportOrigin(report))];
  const reasons = children.flatMap(({ report }) => (report?.reason ? reportOrigin(report) : []));
  const origin = saidAloud(mergeOrigins([...listed, ...reasons]));
  if (children.length + unread.length > 0) return noteIfNew(state, topic, note, origin);
  return [...(state.shown[topic] ? noteIfNew(state, topic, note, origin) : []), isParent.set(undefined)];
}

const finishedUnsaid = (name: string, id: string): Text => ({
  en: `The subtask ${name} has finished. Read its result with /task ${id}`,
  zh: `子任务 ${name} 已结束。用 /task ${id} 查看结果。`,
});

function remarks({ status, result, file, incomplete, refused, worktree }: Report): string[] {
  return [
    status === 'completed' && !result && 'It ended with nothing to say. You can ask it with send_to_subtask.',
    incomplete && 'It hit a limit, so the work may be unfinished. send_to_subtask lets it go on.',
    refused && `Refused calls, which did not run whatever it says: ${counted(refused)}.`,
    file && `This is only the start. read_output has all of it: ${file}`,
    worktree && `Its changes are in the worktree ${worktree.path}, on the branch ${worktree.branch}.`,
  ].flatMap((remark) => remark || []);
}

function counted(names: readonly string[]): string {
  const times = (name: string): number => names.filter((each) => each === name).length;
  return [...new Set(names)].map((name) => (times(name) > 1 ? `${name} (${times(name)})` : name)).join(', ');
}

function standing({ id, name, status, reason }: Pick<Report, 'id' | 'name' | 'reason'> & { status: string }): string {
  const why = reason ?? (status === 'error' ? 'no reason given' : undefined);
  return `${id} ${JSON.stringify(name)}: ${status}${why ? ` (${oneLine(why, 200)})` : ''}`;
}

/** A result that an unfinished turn was shown counts as heard after this one, so its start is repeated. */
function receiptLine({ report, shown }: Unread): string {
  const excerpt = shown && report.result && !report.origin?.private ? `: ${oneLine(report.result, 200)}` : '';
  return `${standing(report)}, unread receipt${excerpt}`;
}

function statusText(children: readonly Subtask[], receipts: readonly Unread[]): Framed {
  const rows = [
    ...children.map((child) => standing({ ...child, reason: child.report?.reason })),
    ...receipts.slice(-endedListed).map(receiptLine),
  ];
  return nest('notice', { type: 'subtask-status' }, [
    plain(
      rows.length > 0
        ? 'Your subtasks now; this replaces earlier lists. check_subtask gives results.'
        : 'You have no subtasks now.',
    ),
    rows.length > 0 && frame('context', {}, rows.join('\n')),
  ]);
}

function noticeText(report: Report): Framed {
  const { id, name, status, reason, result, tokens, toolCalls, durationMs, transcript } = report;
  const incomplete = report.incomplete || undefined;
  const seconds = Math.round(durationMs / 1000);
  return nest(
    'notice',
    { type: 'subtask', id, name, status, incomplete, reason, tokens, toolCalls, seconds, transcript },
    [result !== undefined && frame('result', {}, result), ...remarks(report).map(plain)],
  );
}
