// What happens when a schedule's timer is due. The run and the next timer are one commit, so each run fires once.

import { dropGrants } from '../authority/grants/grants.ts';
import type { Core } from '../core.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { isMuted } from '../gateway/inbound/trigger.ts';
import { type Framed, frame, nest, notice, plain } from '../session/frame.ts';
import { type Input, post } from '../session/inbox.ts';
import { send } from '../session/outbox.ts';
import type { Scope } from '../session/scope.ts';
import { language } from '../session/settings.ts';
import type { Turn } from '../session/state.ts';
import { runningWork } from '../session/work.ts';
import type { Change } from '../store/store.ts';
import { suspectMs } from '../util/clock.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import { hourMs, localTime, minuteMs } from '../util/time.ts';
import {
  actorOf,
  finishSchedule,
  firedKey,
  getSchedule,
  guardExists,
  nextRun,
  offsetMs,
  type Schedule,
  scheduleOrigin,
  updateSchedule,
} from './records.ts';
import { scheduleTexts as texts } from './texts.ts';
import { runAfter } from './times.ts';

/** The `data` of an input whose source is `schedule`. */
type FiredData = { id: string; paced: boolean };

export const reminderSource = 'reminder';

const lateAfterMs = minuteMs;

export const firedNotice = notice(
  'schedule',
  'A <message> with a fired attribute is a stored prompt whose time has come; nobody has just written it. ' +
    'Do what it says now, once. It is already scheduled, so set no job or reminder for it.',
);

export function firedIn(inputs: Readonly<Turn['inputs']> | undefined): FiredData | undefined {
  return inputs?.[0]?.source === 'schedule' ? (inputs[0].data as FiredData) : undefined;
}

export function tellChat({ session, settings }: Scope, text: Text): Change[] {
  return send(session.address, { text: text[settings.get(language)] });
}

function firedMessage({ id, person, zone, text: prompt }: Schedule, now: number, missedAt: number | undefined): Framed {
  const late = missedAt && `was due ${localTime(missedAt, zone)}`;
  return frame('message', { fired: id, set_by: oneLine(person.name), time: localTime(now, zone), late }, prompt);
}

const reminderText = ({ text, zone, person, target }: Schedule, missedAt: number | undefined): Text =>
  lines(
    `⏰ ${text}`,
    target && { en: `(From ${oneLine(person.name)}.)`, zh: `（来自 ${oneLine(person.name)}。）` },
    missedAt !== undefined && {
      en: `(Late: this was due ${localTime(missedAt, zone)}.)`,
      zh: `（已延迟：原定于 ${localTime(missedAt, zone)}。）`,
    },
  );

const reminderNotice = ({ person, target = person, zone, text: posted }: Schedule, now: number): Framed =>
  nest('notice', { type: 'reminder', for: target.id, time: localTime(now, zone) }, [
    plain('Errand posted this reminder. It needs nothing from you.'),
    frame('result', {}, shorten(posted, 300)),
  ]);

function deliver(scope: Scope, schedule: Schedule, dueAt: number): Change[] {
  const { session, settings, now } = scope;
  const { id, kind, rule, person, target = person } = schedule;
  const missedAt = now - dueAt - offsetMs(schedule) > lateAfterMs ? dueAt : undefined;
  // The key makes a newer run replace one that still waits.
  const key = firedKey(id);
  const origin = scheduleOrigin(schedule);
  if (kind === 'reminder') {
    const text = reminderText(schedule, missedAt)[settings.get(language)];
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
  const data: FiredData = { id, paced: rule.type === 'paced' };
  const text = firedMessage(schedule, now, missedAt);
  const actor = actorOf(schedule);
  return post(
    session.id,
    { type: 'input', source: 'schedule', text, origin, actor, joins: 'none', urgent: true, data },
    { key },
  );
}

async function isStillRunning(core: Core, { session, state }: Scope, { id, started = [] }: Schedule): Promise<boolean> {
  if (firedIn(state.turn?.inputs)?.id === id) return true;
  return started.length > 0 && (await runningWork(core.store, session)).some((work) => started.includes(work.id));
}

async function runOrEnd(core: Core, scope: Scope, schedule: Schedule): Promise<Change[]> {
  const { session, now } = scope;
  const chat = (await core.sessions.get(session.rootId)) ?? session;
  const welcome = await isWelcome(core, { person: schedule.person, chat });
  const dueAt = nextRun(schedule);
  const { endsAt = now, keptUntil } = schedule;
  // An end that is long past suggests a wrong clock, so the schedule is kept for an hour in case it is corrected.
  if (dueAt === undefined && keptUntil === undefined && now - endsAt > suspectMs)
    return updateSchedule({ ...schedule, keptUntil: now + hourMs });
  if (dueAt === undefined)
    return [
      ...finishSchedule(schedule),
      dropGrants({ sessionId: session.id, task: schedule.id }),
      ...(welcome ? tellChat(scope, texts.ended(schedule)) : []),
    ];

  const nextAt = await runAfter(schedule, now);
  const moveOn = schedule.rule.type === 'once' ? finishSchedule(schedule) : updateSchedule({ ...schedule, nextAt });
  const run = [...deliver(scope, schedule, dueAt), ...moveOn];
  const overlaps = await isStillRunning(core, scope, schedule);
  // A run is skipped only if another follows it. A last run in a muted chat waits for the mute to end.
  if (nextAt !== undefined) return !welcome || overlaps || (await isMuted(core, chat)) ? moveOn : run;
  if (!welcome) return finishSchedule(schedule);
  return overlaps ? updateSchedule({ ...schedule, nextAt: now + minuteMs }) : run;
}

export async function fire(core: Core, scope: Scope, id: string): Promise<Change[]> {
  const schedule = await getSchedule(core.store, id);
  return schedule ? [guardExists(schedule), ...(await runOrEnd(core, scope, schedule))] : [];
}

/** An extra run, which moves no timer. */
export async function fireNow({ store }: Core, scope: Scope, id: string): Promise<Change[]> {
  const schedule = await getSchedule(store, id);
  return schedule ? deliver(scope, schedule, scope.now) : [];
}

/** Notes what a fired turn leaves running, so that the next run does not overlap it. */
export async function noteStartedWork(
  core: Core,
  { session }: Scope,
  schedule: Schedule,
  turn: Turn,
): Promise<Change[]> {
  const started = (await runningWork(core.store, session))
    .filter(({ kind, startedAt }) => kind !== 'timer' && startedAt >= turn.startedAt)
    .map(({ id }) => id);
  return started.length > 0 || schedule.started?.length ? updateSchedule({ ...schedule, started }) : [];
}
