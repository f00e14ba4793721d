import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { noteIfNew } from '../session/history.ts';
import type { Work } from '../session/hooks.ts';
import { isInput, readInbox, take } from '../session/inbox.ts';
import { oneLine } from '../util/strings.ts';
import { cronCommand, loopCommand } from './commands.ts';
import { fire, firedIn, noteStartedWork, reminderSource } from './firing.ts';
import { afterPacedTurn, endLoop, loopsOf, wakeupTool } from './loop.ts';
import { membersTable, noteMembers } from './members.ts';
import { schedulePrompts as prompts } from './prompts.ts';
import { actorOf, cancelSchedule, due, getSchedule, type Schedule, schedulesOf, schedulesTable } from './records.ts';
import { correctionHandler } from './set-back.ts';
import { scheduleTexts as texts } from './texts.ts';
import { createTool, deleteTool, listTool, remindTool } from './tools.ts';

function asWork(schedule: Schedule): Work {
  return {
    id: schedule.id,
    kind: 'timer',
    name: oneLine(schedule.text),
    actor: actorOf(schedule),
    startedAt: schedule.createdAt,
    detail: texts.timing(schedule).en,
    stop: () => cancelSchedule(schedule),
  };
}

export function scheduleFeature(core: Core): Feature {
  return {
    name: 'schedule',
    schema: [schedulesTable, membersTable],
    tools: [remindTool(core), createTool(core), listTool(core), deleteTool(core), wakeupTool(core)],
    commands: [cronCommand(core), loopCommand(core)],
    handlers: [due.handledBy((scope, id) => fire(core, scope, id)), correctionHandler(core.store)],
    heard: noteMembers,
    work: async ({ id }) => (await schedulesOf(core.store, id)).map(asWork),

    taking({ state }, inputs) {
      const fired = firedIn(inputs);
      if (!fired) return undefined;
      const pacing = fired.paced ? [{ type: 'note', text: prompts.pacing } as const] : [];
      return [...noteIfNew(state, 'schedule', prompts.aboutFired), ...pacing];
    },

    async turnEnded(scope, turn, ending) {
      const fired = firedIn(turn.inputs);
      const schedule = fired && (await getSchedule(core.store, fired.id));
      if (!schedule) return undefined;
      return fired.paced ? afterPacedTurn(scope, schedule, ending) : noteStartedWork(core, scope, schedule, turn);
    },

    // A loop goes on from the conversation, so it ends with it. Jobs and reminders stand by themselves.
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
