// What happens when a schedule's envelope is due. The run and the next envelope are one commit, so it fires once.

import type { Core } from '../core.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { isMuted } from '../gateway/inbound/trigger.ts';
import type { Scope } from '../session/hooks.ts';
import { type Input, post } from '../session/inbox.ts';
import { send } from '../session/outbox.ts';
import { language } from '../session/settings.ts';
import type { Turn } from '../session/state.ts';
import type { Change } from '../store/store.ts';
import { suspectMs } from '../util/clock.ts';
import type { Text } from '../util/text.ts';
import { hourMs, minuteMs } from '../util/time.ts';
import { schedulePrompts as prompts } from './prompts.ts';
import {
  actorOf,
  finishSchedule,
  firedKey,
  getSchedule,
  nextRun,
  offsetMs,
  type Schedule,
  stillThere,
  updateSchedule,
} from './records.ts';
import { scheduleTexts as texts } from './texts.ts';
import { runAfter } from './timing.ts';

/** The `data` of an input whose source is `schedule`. */
type FiredData = { id: string; paced: boolean };

export const reminderSource = 'reminder';

const lateAfterMs = minuteMs;

export function firedIn(inputs: Readonly<Turn['inputs']> | undefined): FiredData | undefined {
  return inputs?.[0]?.source === 'schedule' ? (inputs[0].data as FiredData) : undefined;
}

export function tellChat({ session, settings }: Scope, text: Text): Change[] {
  return send(session.address, { text: text[settings.get(language)] });
}

function deliver(scope: Scope, schedule: Schedule, dueAt: number): Change[] {
  const { session, settings, now } = scope;
  const { id, kind, rule, person, target = person } = schedule;
  const missedAt = now - dueAt - offsetMs(schedule) > lateAfterMs ? dueAt : undefined;
  // The key makes a newer run replace one that still waits.
  const key = firedKey(id);
  if (kind === 'reminder') {
    const text = texts.reminder(schedule, missedAt)[settings.get(language)];
    const note: Input = { type: 'input', source: reminderSource, text: prompts.reminded(schedule, now), joins: 'any' };
    const mention = target.anonymous ? undefined : target;
    return [...send(session.address, { text, mention }), ...post(session.id, note, { key, wakeAt: 'never' })];
  }
  const data: FiredData = { id, paced: rule.type === 'paced' };
  const text = prompts.fired(schedule, now, missedAt);
  const actor = actorOf(schedule);
  return post(
    session.id,
    { type: 'input', source: 'schedule', text, actor, joins: 'none', urgent: true, data },
    { key },
  );
}

async function isStillRunning(core: Core, { session, state }: Scope, { id, started = [] }: Schedule): Promise<boolean> {
  if (firedIn(state.turn?.inputs)?.id === id) return true;
  return started.length > 0 && (await core.sessions.work(session)).some((work) => started.includes(work.id));
}

async function act(core: Core, scope: Scope, schedule: Schedule): Promise<Change[]> {
  const { session, now } = scope;
  const chat = (await core.sessions.get(session.rootId)) ?? session;
  const welcome = await isWelcome(core, { person: schedule.person, chat });
  const dueAt = nextRun(schedule);
  const { endsAt = now, keptUntil } = schedule;
  if (dueAt === undefined && keptUntil === undefined && now - endsAt > suspectMs)
    return updateSchedule({ ...schedule, keptUntil: now + hourMs });
  if (dueAt === undefined)
    return [...finishSchedule(schedule), ...(welcome ? tellChat(scope, texts.ended(schedule)) : [])];

  const nextAt = await runAfter(schedule, now);
  const moveOn = schedule.rule.type === 'once' ? finishSchedule(schedule) : updateSchedule({ ...schedule, nextAt });
  const run = [...deliver(scope, schedule, dueAt), ...moveOn];
  const overlaps = await isStillRunning(core, scope, schedule);
  // Only a run that has a successor can be skipped. In a muted chat, the others wait like everything else.
  if (nextAt !== undefined) return !welcome || overlaps || (await isMuted(core, chat)) ? moveOn : run;
  if (!welcome) return finishSchedule(schedule);
  return overlaps ? updateSchedule({ ...schedule, nextAt: now + minuteMs }) : run;
}

export async function fire(core: Core, scope: Scope, id: string): Promise<Change[]> {
  const schedule = await getSchedule(core.store, id);
  return schedule ? [stillThere(schedule), ...(await act(core, scope, schedule))] : [];
}

/** Notes what a fired turn leaves running, so that the next run does not overlap it. */
export async function noteStartedWork(
  core: Core,
  { session }: Scope,
  schedule: Schedule,
  turn: Turn,
): Promise<Change[]> {
  const started = (await core.sessions.work(session))
    .filter(({ kind, startedAt }) => kind !== 'timer' && startedAt >= turn.startedAt)
    .map(({ id }) => id);
  return started.length > 0 || schedule.started?.length ? updateSchedule({ ...schedule, started }) : [];
}
