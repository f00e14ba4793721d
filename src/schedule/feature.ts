import { offerClosed } from '../authority/unattended.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { Launcher } from '../features/shell/launcher.ts';
import { noteIfNew, ownNote } from '../session/history.ts';
import { isInput, readInbox, take } from '../session/inbox.ts';
import { noOrigin } from '../session/origin.ts';
import { dayMs } from '../util/time.ts';
import { cronCommand } from './command.ts';
import { createTool, remindTool } from './create.ts';
import { editTool } from './editing.ts';
import { eventsTable, forgetEventsBefore } from './events.ts';
import { afterOffer, fire, firedIn, fireNow, noteStartedWork, reminderSource } from './firing.ts';
import { HookListener } from './hooks/listener.ts';
import { hooksTable } from './hooks/records.ts';
import { hookTool } from './hooks/tool.ts';
import { keepingHandlers, withdrawKeepCard } from './keeping.ts';
import { afterPacedTurn, endLoop, loopCommand, loopsOf, pacingNotice, wakeupTool } from './loop.ts';
import { membersTable, recordMembers } from './members.ts';
import { deleteTool, listTool } from './operations.ts';
import { firedNotice, runPrompt } from './prompts.ts';
import {
  armAt,
  cancelled,
  cancelSchedule,
  due,
  getSchedule,
  revisionsAndNotes,
  runRequested,
  schedulesAsWork,
  schedulesTable,
  stopRequested,
} from './records.ts';
import { postHandler } from './results.ts';
import { abandonRun, afterRunsTurn, beforeRunIsDeleted, isRun, runHandlers } from './runs.ts';
import { correctionHandler } from './set-back.ts';
import { Checker } from './watch/checker.ts';
import { watchTool } from './watch/tool.ts';

/** GitHub lets a delivery be sent again for three days. */
const keepDeliveryIdsMs = 7 * dayMs;

export function scheduleFeature(core: Core): Feature {
  const launcher = new Launcher(core);
  const checker = new Checker(core, launcher);
  const listener = new HookListener(core);
  return {
    name: 'schedule',
    schema: [schedulesTable, membersTable, schedulesAsWork, [revisionsAndNotes, eventsTable, hooksTable].join(';\n')],
    tools: [
      remindTool(core),
      createTool(core),
      watchTool(core, launcher),
      hookTool(core, listener),
      listTool(core),
      editTool(core),
      deleteTool(core),
      wakeupTool(core),
    ],
    commands: [cronCommand(core), loopCommand(core)],
    handlers: [
      stopRequested.handledBy(({ session }, { id }) => cancelSchedule({ id, sessionId: session.id })),
      due.handledBy((scope, id) => fire(core, scope, id)),
      offerClosed.handledBy((scope, outcome) => afterOffer(core, scope, outcome)),
      runRequested.handledBy(async (scope, id) => {
        const schedule = await getSchedule(core.store, id);
        return schedule && fireNow(core, scope, schedule);
      }),
      cancelled.handledBy(async (scope, id) => [
        ...(await abandonRun(core, scope, id)),
        ...(await withdrawKeepCard(core, scope, id)),
      ]),
      postHandler(core),
      ...runHandlers(core),
      ...keepingHandlers(core),
      correctionHandler(core.store),
    ],
    async start() {
      checker.start();
      await listener.start();
    },
    async stop() {
      listener.stop();
      await checker.stop();
    },
    heard: recordMembers,
    prompt: ({ session }) => (isRun(session) ? runPrompt : undefined),
    deleting: (session) => (isRun(session) ? beforeRunIsDeleted(core, session) : undefined),
    tidy: (now) => [forgetEventsBefore(now - keepDeliveryIdsMs)],

    taking({ state }, inputs) {
      const fired = firedIn(inputs);
      if (!fired) return undefined;
      const pacing = fired.paced ? [ownNote(pacingNotice)] : [];
      return [...noteIfNew(state, 'schedule', firedNotice, noOrigin), ...pacing];
    },

    async turnEnded(scope, turn, ending) {
      if (isRun(scope.session)) return afterRunsTurn(scope, ending);
      const fired = firedIn(turn.inputs);
      const id = fired?.id ?? turn.actor.routine?.id;
      const schedule = id && (await getSchedule(core.store, id));
      if (!schedule || schedule.sessionId !== scope.session.id) return undefined;
      if (schedule.spent) return armAt(schedule, scope.now);
      if (!fired) return undefined;
      return fired.paced ? afterPacedTurn(scope, schedule, ending) : noteStartedWork(core, scope, schedule, turn);
    },

    // A loop builds on the conversation, so clearing ends it. Cron jobs and reminders do not depend on it.
    async clearing(scope) {
      const { session, now } = scope;
      const envelopes = (await readInbox(core.store, session.id, now)).filter(isInput);
      return [
        ...envelopes.filter(({ mail }) => mail.source === reminderSource).map(take),
        ...(await loopsOf(core, session.id)).flatMap((loop) => endLoop(scope, loop)),
      ];
    },
  };
}
