import { runJobAgain } from '../authority/unattended.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { noteIfNew, ownNote } from '../session/history.ts';
import { isInput, readInbox, take } from '../session/inbox.ts';
import { noOrigin } from '../session/origin.ts';
import { createTool, remindTool } from './create.ts';
import { fire, firedIn, firedNotice, fireNow, noteStartedWork, reminderSource } from './firing.ts';
import { afterPacedTurn, endLoop, loopCommand, loopsOf, pacingNotice, wakeupTool } from './loop.ts';
import { membersTable, recordMembers } from './members.ts';
import { cronCommand, deleteTool, listTool } from './operations.ts';
import { cancelSchedule, due, getSchedule, schedulesAsWork, schedulesTable, stopRequested } from './records.ts';
import { correctionHandler } from './set-back.ts';

export function scheduleFeature(core: Core): Feature {
  return {
    name: 'schedule',
    schema: [schedulesTable, membersTable, schedulesAsWork],
    tools: [remindTool(core), createTool(core), listTool(core), deleteTool(core), wakeupTool(core)],
    commands: [cronCommand(core), loopCommand(core)],
    handlers: [
      stopRequested.handledBy(({ session }, { id }) => cancelSchedule({ id, sessionId: session.id })),
      due.handledBy((scope, id) => fire(core, scope, id)),
      runJobAgain.handledBy((scope, id) => fireNow(core, scope, id)),
      correctionHandler(core.store),
    ],
    heard: recordMembers,

    taking({ state }, inputs) {
      const fired = firedIn(inputs);
      if (!fired) return undefined;
      const pacing = fired.paced ? [ownNote(pacingNotice)] : [];
      return [...noteIfNew(state, 'schedule', firedNotice, noOrigin), ...pacing];
    },

    async turnEnded(scope, turn, ending) {
      const fired = firedIn(turn.inputs);
      const schedule = fired && (await getSchedule(core.store, fired.id));
      if (!schedule) return undefined;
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
