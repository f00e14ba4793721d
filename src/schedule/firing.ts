// What happens when a schedule's timer is due. The run and the next timer are one commit, so each run fires once.

import { insertGrants } from '../authority/grants/grants.ts';
import { hasOffer, type OfferOutcome } from '../authority/unattended.ts';
import type { Core } from '../core.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { isMuted } from '../gateway/inbound/trigger.ts';
import { type Framed, frame, nest, plain } from '../session/frame.ts';
import { type Input, isInput, post, readInbox } from '../session/inbox.ts';
import { send } from '../session/outbox.ts';
import type { Scope } from '../session/scope.ts';
import { languageFor } from '../session/settings.ts';
import type { Turn } from '../session/state.ts';
import { dropWork, runningWork } from '../session/work.ts';
import type { Change } from '../store/store.ts';
import { suspectMs } from '../util/clock.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import { hourMs, localTime, minuteMs, shownTime } from '../util/time.ts';
import { dropHeldEvents, eventsWaiting, releaseHeldEvents } from './events.ts';
import { type FiredData, firedInput } from './prompts.ts';
import {
  armAt,
  finishSchedule,
  firedKey,
  getSchedule,
  guardUnchanged,
  nextRun,
  offsetMs,
  type Schedule,
  scheduleOrigin,
  timerOf,
  updateSchedule,
} from './records.ts';
import { tellChat } from './results.ts';
import { runOf, startRun } from './runs.ts';
import { scheduleTexts as texts } from './texts.ts';
import { runAfter } from './times.ts';
import { requestCheck } from './watch/checker.ts';

export const reminderSource = 'reminder';

const lateAfterMs = minuteMs;

/** How long a schedule that has no run left waits before it looks again whether the last one is over. */
const lingerMs = 5 * minuteMs;

export function firedIn(inputs: Readonly<Turn['inputs']> | undefined): FiredData | undefined {
  return inputs?.[0]?.source === 'schedule' ? (inputs[0].data as FiredData) : undefined;
}

const reminderText = ({ text, zone, person, target }: Schedule, missedAt: number | undefined): Text =>
  lines(
    `⏰ ${text}`,
    target && { en: `(From ${oneLine(person.name)}.)`, zh: `（来自 ${oneLine(person.name)}。）` },
    missedAt !== undefined && {
      en: `(Late: this was due ${localTime(missedAt, zone)}.)`,
      zh: `（已延迟：原定于 ${shownTime(missedAt, zone).zh}。）`,
    },
  );

const reminderNotice = ({ person, target = person, zone, text: posted }: Schedule, now: number): Framed =>
  nest('notice', { type: 'reminder', for: target.id, time: localTime(now, zone) }, [
    plain('Errand posted this reminder. It needs nothing from you.'),
    frame('result', {}, shorten(posted, 300)),
  ]);

async function deliver(core: Core, scope: Scope, schedule: Schedule, dueAt: number): Promise<Change[]> {
  const { session, settings, now } = scope;
  const { id, kind, person, target = person } = schedule;
  const missedAt = now - dueAt - offsetMs(schedule) > lateAfterMs ? dueAt : undefined;
  // The key makes a newer run replace one that still waits.
  const key = firedKey(id);
  const origin = scheduleOrigin(schedule);
  if (kind === 'reminder') {
    const text = reminderText(schedule, missedAt)[languageFor(settings, target)];
    const note: Input = {
      type: 'input',
      source: reminderSource,
      text: reminderNotice(schedule, now),
      origin,
      joins: 'any',
    };
    const mention = target.anonymous ? undefined : target;
    return [...send(session.address, { text, mention }), ...post(session.id, note, { key, wakeAt: 'never' })];
  }
  const input = firedInput(schedule, now, missedAt);
  return schedule.fresh ? startRun(core, scope, schedule, input) : post(session.id, input, { key });
}

async function isStillRunning(core: Core, { session, state }: Scope, schedule: Schedule): Promise<boolean> {
  const { id, fresh, started = [] } = schedule;
  if (fresh) return (await runOf(core.store, schedule)) !== undefined;
  if (firedIn(state.turn?.inputs)?.id === id) return true;
  return started.length > 0 && (await runningWork(core.store, session)).some((work) => started.includes(work.id));
}

/** Whether anything may still act under the schedule's grants: a run, its work, or a report that is yet to be read. */
async function isInUse(core: Core, scope: Scope, schedule: Schedule): Promise<boolean> {
  const { session, state } = scope;
  const mail = (await readInbox(core.store, session.id, Number.MAX_SAFE_INTEGER)).filter(isInput);
  const work = (await runningWork(core.store, session)).filter(({ kind }) => kind !== 'timer');
  const users = [
    state.turn,
    ...state.calls,
    ...work,
    ...mail.flatMap((each) => (each.wakeAt === undefined ? [] : each.mail)),
  ];
  return users.some((user) => user?.actor?.routine?.id === schedule.id);
}

async function end(core: Core, scope: Scope, schedule: Schedule, welcome: boolean): Promise<Change[]> {
  const { now } = scope;
  const { id, endsAt = now, keptUntil, spent } = schedule;
  // An end that is long past suggests a wrong clock, so the schedule is kept for an hour in case it is corrected.
  if (keptUntil === undefined && now - endsAt > suspectMs)
    return updateSchedule({ ...schedule, keptUntil: now + hourMs });
  const isRunning = schedule.kind !== 'loop' && (await isInUse(core, scope, schedule));
  if (isRunning || (spent && (await hasOffer(core, scope, id)))) return armAt(schedule, now + lingerMs);
  return [...finishSchedule(schedule), ...(welcome && !spent ? tellChat(scope, schedule, texts.ended(schedule)) : [])];
}

function afterRun(schedule: Schedule, nextAt: number | undefined, now: number): Change[] {
  if (schedule.rule.type !== 'once') return updateSchedule({ ...schedule, nextAt });
  if (schedule.kind === 'reminder') return finishSchedule(schedule);
  const spent = { ...schedule, nextAt, spent: true };
  return [...updateSchedule(spent), ...dropWork(spent), ...armAt(spent, now + lingerMs)];
}

async function runOrEnd(core: Core, scope: Scope, schedule: Schedule): Promise<Change[]> {
  const { session, now } = scope;
  const timer = schedule.spent ? now : timerOf(schedule);
  if (timer === undefined || timer > now) return armAt(schedule, timer);
  const chat = (await core.sessions.get(session.rootId)) ?? session;
  const welcome = await isWelcome(core, { person: schedule.person, chat });
  const dueAt = nextRun(schedule);
  if (dueAt === undefined) return end(core, scope, schedule, welcome);

  const nextAt = await runAfter(schedule, now);
  const overlaps = await isStillRunning(core, scope, schedule);
  // A run is skipped only if another follows it. A last run in a muted chat waits for the mute to end.
  if (nextAt !== undefined && (!welcome || overlaps || (await isMuted(core, chat))))
    return afterRun(schedule, nextAt, now);
  if (!welcome) return finishSchedule(schedule);
  if (overlaps) return updateSchedule({ ...schedule, nextAt: now + minuteMs });
  if (schedule.kind === 'watch') return requestCheck(schedule, now);
  return [...(await deliver(core, scope, schedule, dueAt)), ...afterRun(schedule, nextAt, now)];
}

export async function fire(core: Core, scope: Scope, id: string): Promise<Change[]> {
  const schedule = await getSchedule(core.store, id);
  return schedule ? [guardUnchanged(schedule), ...(await runOrEnd(core, scope, schedule))] : [];
}

/** An extra run, which moves no timer. It is left out while a run in a session of its own is under way. */
export async function fireNow(core: Core, scope: Scope, schedule: Schedule): Promise<Change[]> {
  if (schedule.kind === 'watch') return requestCheck(schedule, scope.now);
  return (await runOf(core.store, schedule)) ? [] : deliver(core, scope, schedule, scope.now);
}

/** Acts on the answer to "Allow and run again". A watch or a hook runs again for the events at which it failed. */
export async function afterOffer(core: Core, scope: Scope, { job, permits }: OfferOutcome): Promise<Change[]> {
  const schedule = await getSchedule(core.store, job);
  if (!schedule) return [];
  const { id, sessionId, kind } = schedule;
  if (!permits) return [dropHeldEvents(id), ...armAt(schedule, scope.now)];
  const hasEvents = kind === 'watch' || kind === 'hook';
  return [
    guardUnchanged(schedule),
    ...insertGrants(scope, { sessionId, task: id }, permits),
    ...(hasEvents
      ? [releaseHeldEvents(id), ...eventsWaiting.post(sessionId, id)]
      : await fireNow(core, scope, schedule)),
  ];
}

/** Notes what a fired turn leaves running, so that the next run does not overlap it. */
export async function noteStartedWork(
  core: Core,
  { session }: Scope,
  schedule: Schedule,
  turn: Turn,
): Promise<Change[]> {
  const started = (await runningWork(core.store, session))
    .filter(({ kind, startedAt }) => kind !== 'timer' && kind !== 'run' && startedAt >= turn.startedAt)
    .map(({ id }) => id);
  return started.length > 0 || schedule.started?.length ? updateSchedule({ ...schedule, started }) : [];
}
