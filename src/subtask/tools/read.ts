// Asking about children, and waiting for them. A wait is parked, and is woken by the end of the last one.
// A result that is read here needs no notice, so its notice is withdrawn.

import * as z from 'zod';
import type { Core } from '../../core.ts';
import { post } from '../../session/inbox.ts';
import { mergeOrigins, noOrigin, type Origin, saidAloud, unknownOrigin } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { type CallScope, type Outcome, type Tool, timedOut, tool } from '../../session/tool.ts';
import { readableBy } from '../../session/view.ts';
import type { WorkStatus } from '../../session/work.ts';
import type { Change, Store } from '../../store/store.ts';
import { shorten } from '../../util/strings.ts';
import { markHeard, type Run, unreadReports } from '../notices.ts';
import { childOf, childrenOf, type Report, reportOrigin, type Subtask } from '../records.ts';
import { longestWaitMs } from '../settings.ts';
import { grouped, id } from './common.ts';

const longestTask = 500;

const leftOut = (transcript: string | undefined): string =>
  `Its words are left out, because not everyone whose words are here may read them.${transcript ? ` To ask for them, call read_output on ${transcript}` : ''}`;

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
  isReadable: (origin: Origin, heardBefore: boolean) => boolean = () => true,
): Promise<{ reading: Reading; origin: Origin; runs: Run[]; changes: Change[] }> {
  const wanted = ids?.length ? [...new Set(ids)] : undefined;
  // Children before receipts: one that expires in between has left its receipt by then.
  const found = await (wanted
    ? Promise.all(wanted.map((id) => childOf(store, parentId, id)))
    : childrenOf(store, parentId));
  const living = new Map(found.flatMap((child) => (child ? [[child.id, child]] : [])));
  const unread = (await unreadReports(store, parentId)).map(({ report }) => report);
  const receipts = unread.filter(({ id }) => !living.has(id) && (!wanted || wanted.includes(id)));

  const origins: Origin[] = [];
  const withheld = new Set<string>();
  const read = (subtask: Subtask | Report, report: Report | undefined): Entry => {
    const { id, name, status } = subtask;
    const origin = mergeOrigins([subtask.origin ?? unknownOrigin, report ? reportOrigin(report) : noOrigin]);
    const heardBefore = !unread.some((each) => each.id === id && each.run === report?.run);
    const isShown = isReadable(origin, heardBefore);
    origins.push(isShown ? origin : saidAloud(subtask.origin ?? unknownOrigin));
    if (isShown) return entryOf(subtask, report);
    withheld.add(id);
    return { id, name, status, reason: leftOut(report?.transcript) };
  };
  const subtasks = (wanted ?? [...new Set([...living.keys(), ...receipts.map(({ id }) => id)])]).flatMap(
    (id): Entry[] => {
      const child = living.get(id);
      if (child) return [read(child, child.report)];
      const left = receipts.filter((report) => report.id === id);
      if (left.length === 0) return [{ id, status: 'gone', reason: 'no such subtask' }];
      return left.map((report) => ({ ...read(report, report), destroyed: true }));
    },
  );
  const summary = { active: 0, completed: 0, error: 0, stopped: 0, gone: 0 };
  for (const { status } of subtasks) summary[status]++;
  const heard = [...receipts, ...unread.filter(({ id, run }) => living.get(id)?.report?.run === run)];
  const runs = heard.filter(({ id }) => !withheld.has(id)).map(({ id, run }) => ({ id, run }));
  const changes = runs.map((run) => markHeard(parentId, run));
  return { reading: { subtasks, summary }, origin: mergeOrigins(origins), runs, changes };
}

/** A client may have gone. Its result lists the runs as `unheard`, and whoever hands it over marks them. */
function outcomeOf({ call }: CallScope, read: Awaited<ReturnType<typeof readSubtasks>>, isLate = false): Outcome {
  const { reading, origin, runs, changes } = read;
  const result = { ...reading, ...(isLate && { timedOut: true }) };
  return call.answerTo ? { result: { ...result, unheard: runs }, origin } : { result, origin, effects: changes };
}

const waitEnded =
  'The wait ended because a new message came. The subtasks go on, and notices will bring their results.';

const waitName = 'wait_subtasks';
const ids = z.array(id).max(1000).optional();

/** Wakes the waits that have nothing left to wait for. */
export function endWaits({ session, state }: Scope, running: readonly string[]): Change[] {
  return state.calls
    .filter(({ name, stage }) => name === waitName && stage === 'parked')
    .filter(({ data }) => !(data as string[]).some((each) => running.includes(each)))
    .flatMap((call) => post(session.id, { type: 'resume', call: call.id }, { key: `wait:${call.id}` }));
}

export function readingTools({ store, gate }: Core): Tool[] {
  const restricted = { ...grouped, risk: 'restricted', nature: 'steers', readOnly: true } as const;

  /** While parked, the call remembers whom it waits for, so that one who is deleted meanwhile is reported as gone. */
  async function wait(scope: CallScope, wanted: readonly string[] | undefined, timeIsUp: boolean): Promise<Outcome> {
    const read = await readSubtasks(store, scope.session.id, wanted, await readableBy(gate, scope));
    if (read.reading.summary.active === 0) return outcomeOf(scope, read);
    if (timeIsUp) return outcomeOf(scope, read, true);
    return { park: read.reading.subtasks.map((entry) => entry.id) };
  }

  return [
    tool({
      ...restricted,
      name: 'check_subtask',
      description:
        'The status of your subtasks, with the results of those that have ended. Default: all. Do not poll: notices come by themselves.',
      input: z.object({ ids }),
      async run(input, scope) {
        const isReadable = await readableBy(gate, scope);
        return outcomeOf(scope, await readSubtasks(store, scope.session.id, input.ids, isReadable));
      },
    }),
    tool({
      ...restricted,
      name: waitName,
      description:
        'Wait until these subtasks (default: all) have ended, and get their results. Only if this turn cannot go on without them.',
      input: z.object({ ids, timeout_seconds: z.coerce.number().optional() }),
      // So that it can wait for the children that its own reply creates.
      runsLast: true,
      async run({ ids: wanted, timeout_seconds: seconds = Infinity }, scope) {
        const { settings, now, call } = scope;
        if (call.detached) return { result: waitEnded };
        const waitMs = Math.min(seconds * 1000, longestWaitMs(settings));
        const outcome = await wait(scope, wanted, waitMs <= 0);
        return 'park' in outcome ? { ...outcome, deadline: now + waitMs } : outcome;
      },
      resume: (_, scope, payload) => wait(scope, scope.call.data as string[], payload === timedOut),
      detach: () => ({ result: waitEnded }),
    }),
  ];
}
