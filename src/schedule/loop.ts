// A loop repeats a prompt, at an interval or at the pace that the model sets.

import * as z from 'zod';
import type { Need } from '../authority/authority.ts';
import type { Core } from '../core.ts';
import type { Asker, Handled } from '../feature.ts';
import { sameActor } from '../session/actor.ts';
import type { Ending } from '../session/events.ts';
import type { Scope } from '../session/hooks.ts';
import { timezone } from '../session/settings.ts';
import { type CallScope, type Tool, tool } from '../session/tool.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import { lines } from '../util/text.ts';
import { minuteMs } from '../util/time.ts';
import { firedIn, tellChat } from './firing.ts';
import { checkRoomForJob, longestText } from './operations.ts';
import { schedulePrompts as prompts } from './prompts.ts';
import {
  actorOf,
  cancelSchedule,
  insertSchedule,
  type Schedule,
  scheduleId,
  schedulesOf,
  updateSchedule,
} from './records.ts';
import { scheduleTexts as texts } from './texts.ts';
import { readZone } from './times.ts';
import { lifetimeDays, lifetimeMs } from './timing.ts';

export const needToLoop: Need = { capability: 'tool:cron_create', risk: 'dangerous' };

const delaySeconds = { least: 60, most: 3600 };
const fallbackMs = 20 * minuteMs;

/** Its first run is at once. Without `everyMs` the model paces it. */
export async function startLoop(core: Core, { person, chat }: Asker, text: string, everyMs?: number): Promise<Handled> {
  await core.authority.demand(person, chat.address, needToLoop, '/loop');
  if (text.length > longestText) throw new UserError(texts.tooLong(longestText));
  if (everyMs !== undefined && everyMs >= lifetimeMs) throw new UserError(texts.intervalTooLong(lifetimeDays));
  await checkRoomForJob(core, chat);
  const now = core.clock.now();
  const loop: Schedule = {
    id: scheduleId(chat, randomId()),
    sessionId: chat.id,
    kind: 'loop',
    text,
    rule: everyMs === undefined ? { type: 'paced' } : { type: 'interval', everyMs: Math.max(everyMs, minuteMs) },
    zone: readZone((await core.settings.of(chat)).get(timezone)),
    person,
    createdAt: now,
    nextAt: now,
    endsAt: now + lifetimeMs,
  };
  const slowed = everyMs !== undefined && everyMs < minuteMs && texts.onceAMinute;
  return { reply: lines(slowed, texts.loopStarted(loop)), changes: insertSchedule(loop) };
}

export async function loopsOf({ store }: Core, sessionId: string): Promise<Schedule[]> {
  return (await schedulesOf(store, sessionId)).filter(({ kind }) => kind === 'loop');
}

export function endLoop(scope: Scope, loop: Schedule): Change[] {
  return [...cancelSchedule(loop), ...tellChat(scope, texts.ended(loop))];
}

export function afterPacedTurn(scope: Scope, loop: Schedule, { outcome }: Ending): Change[] {
  if (loop.nextAt !== undefined) return [];
  if (outcome === 'stopped' || (loop.rule.type === 'paced' && loop.rule.forgot)) return endLoop(scope, loop);
  return updateSchedule({ ...loop, rule: { type: 'paced', forgot: true }, nextAt: scope.now + fallbackMs });
}

/** The loop that fired this turn, or else the only one whose work this turn can be hearing of. */
async function pacedLoop(core: Core, { session, state, call }: CallScope): Promise<Schedule> {
  const fired = firedIn(state.turn?.inputs);
  const [loop, another] = (await loopsOf(core, session.id)).filter(
    (each) => each.rule.type === 'paced' && (fired ? each.id === fired.id : sameActor(actorOf(each), call.actor)),
  );
  if (!loop || another) throw new UserError(prompts.notInLoop);
  return loop;
}

export function wakeupTool(core: Core): Tool {
  return tool({
    name: 'schedule_wakeup',
    description: prompts.wakeup,
    input: z.object({ delay_seconds: z.coerce.number().optional(), stop: z.boolean().optional() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    group: prompts.group,
    offered: ({ session }) => !session.parentId,
    async run({ delay_seconds: asked, stop }, scope) {
      const loop = await pacedLoop(core, scope);
      if (stop) return { result: prompts.loopStopped, effects: endLoop(scope, loop) };
      if (asked === undefined) throw new UserError(prompts.delayOrStop);
      const seconds = Math.min(Math.max(Math.round(asked), delaySeconds.least), delaySeconds.most);
      const paced: Schedule = { ...loop, rule: { type: 'paced' }, nextAt: scope.now + seconds * 1000 };
      return { result: prompts.wakesIn(seconds), effects: updateSchedule(paced) };
    },
  });
}
