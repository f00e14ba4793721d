// What `check_subtask` and `wait_subtasks` return. Reading a run's result is hearing of it, so its notice goes.

import type { WorkStatus } from '../session/work.ts';
import type { Change, Store } from '../store/store.ts';
import { shorten } from '../util/strings.ts';
import { markHeard, unreadReports } from './notices.ts';
import { childOf, childrenOf, type Report, type Subtask } from './records.ts';

const longestTask = 500;

export type Entry = {
  id: string;
  name?: string;
  task?: string;
  status: WorkStatus | 'gone';
  destroyed?: true;
} & Partial<Pick<Report, 'result' | 'file' | 'reason' | 'incomplete' | 'refused' | 'worktree'>>;

export type Reading = {
  subtasks: Entry[];
  /** How many have each status. */
  summary: Record<Entry['status'], number>;
  timedOut?: true;
};

function entryOf(subtask: Pick<Subtask, 'id' | 'name' | 'task' | 'status'>, report: Report | undefined): Entry {
  const { id, name, status, task } = subtask;
  const { result, file, reason, incomplete, refused, worktree } = report ?? {};
  return { id, name, status, task: shorten(task, longestTask), result, file, reason, incomplete, refused, worktree };
}

/** Without ids: every child, and every receipt. Commit the changes with whatever passes the reading on. */
export async function readSubtasks(
  store: Store,
  parentId: string,
  ids?: readonly string[],
): Promise<{ reading: Reading; changes: Change[] }> {
  const wanted = ids?.length ? [...new Set(ids)] : undefined;
  // Children before receipts: one that expires in between has left its receipt by then.
  const found = await (wanted
    ? Promise.all(wanted.map((id) => childOf(store, parentId, id)))
    : childrenOf(store, parentId));
  const living = new Map(found.flatMap((child) => (child ? [[child.id, child]] : [])));
  const unread = (await unreadReports(store, parentId)).map(({ report }) => report);
  const receipts = unread.filter(({ id }) => !living.has(id) && (!wanted || wanted.includes(id)));

  const subtasks = (wanted ?? [...new Set([...living.keys(), ...receipts.map(({ id }) => id)])]).flatMap(
    (id): Entry[] => {
      const child = living.get(id);
      if (child) return [entryOf(child, child.report)];
      const left = receipts.filter((report) => report.id === id);
      if (left.length === 0) return [{ id, status: 'gone', reason: 'no such subtask' }];
      return left.map((report) => ({ ...entryOf(report, report), destroyed: true }));
    },
  );
  const summary = { active: 0, completed: 0, error: 0, stopped: 0, gone: 0 };
  for (const { status } of subtasks) summary[status]++;
  const heard = [...receipts, ...unread.filter(({ id, run }) => living.get(id)?.report?.run === run)];
  return { reading: { subtasks, summary }, changes: heard.map((report) => markHeard(parentId, report)) };
}
