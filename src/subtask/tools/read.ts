// Asking about children, and waiting for them. A wait is parked, and is woken by the end of the last one.

import * as z from 'zod';
import type { Core } from '../../core.ts';
import { post } from '../../session/inbox.ts';
import type { Scope } from '../../session/scope.ts';
import { type Outcome, type Tool, timedOut, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { readSubtasks } from '../reading.ts';
import { longestWaitMs } from '../settings.ts';
import { grouped, id } from './common.ts';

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

export function readingTools({ store }: Core): Tool[] {
  const restricted = { ...grouped, risk: 'restricted', readOnly: true } as const;

  /** While parked, the call remembers whom it waits for, so that one who is deleted meanwhile is reported as gone. */
  async function wait(parentId: string, wanted: readonly string[] | undefined, timeIsUp: boolean): Promise<Outcome> {
    const { reading, changes } = await readSubtasks(store, parentId, wanted);
    if (reading.summary.active === 0) return { result: reading, effects: changes };
    if (timeIsUp) return { result: { ...reading, timedOut: true }, effects: changes };
    return { park: reading.subtasks.map((entry) => entry.id) };
  }

  return [
    tool({
      ...restricted,
      name: 'check_subtask',
      description:
        'The status of your subtasks, with the results of those that have ended. Default: all. Do not poll: notices come by themselves.',
      input: z.object({ ids }),
      async run(input, { session }) {
        const { reading, changes } = await readSubtasks(store, session.id, input.ids);
        return { result: reading, effects: changes };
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
      async run({ ids: wanted, timeout_seconds: seconds = Infinity }, { session, settings, now, call }) {
        if (call.detached) return { result: waitEnded };
        const waitMs = Math.min(seconds * 1000, longestWaitMs(settings));
        const outcome = await wait(session.id, wanted, waitMs <= 0);
        return 'park' in outcome ? { ...outcome, deadline: now + waitMs } : outcome;
      },
      resume: (_, { session, call }, payload) => wait(session.id, call.data as string[], payload === timedOut),
      detach: () => ({ result: waitEnded }),
    }),
  ];
}
