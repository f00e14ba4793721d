// A run in a session of its own. It begins with the prompt and the last result, and is deleted once its result is posted.

import { hasOffer } from '../authority/unattended.ts';
import type { Core } from '../core.ts';
import { isWelcome } from '../gateway/inbound/access.ts';
import { spoken } from '../gateway/outbound/spoken.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import { contextOrigin } from '../session/context.ts';
import { variable } from '../session/history.ts';
import { type Input, isInput, post, readInbox } from '../session/inbox.ts';
import { type Origin, saidAloud } from '../session/origin.ts';
import { newChild, type Session } from '../session/records.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { languageFor } from '../session/settings.ts';
import type { Ending, SessionEvent } from '../session/state.ts';
import { everythingOpen, stopEffects } from '../session/stop.ts';
import { turnTexts } from '../session/texts.ts';
import {
  runningWork,
  type StopRequest,
  selectWork,
  startWork,
  type Work,
  type WorkRow,
  workFromRow,
} from '../session/work.ts';
import type { Change, Store } from '../store/store.ts';
import { randomId, stableId } from '../util/ids.ts';
import { compose, lines } from '../util/text.ts';
import { hourMs, localTime, minuteMs } from '../util/time.ts';
import {
  dropWaitingEvents,
  eventsWaiting,
  finishRunningEvent,
  holdRunningEvent,
  nextEvent,
  type ScheduleEvent,
} from './events.ts';
import { firedInput, lastResultNotice } from './prompts.ts';
import { actorOf, armAt, getSchedule, type Schedule, scheduleNote } from './records.ts';
import { postResult, tellChat } from './results.ts';

/** A command that never ends, such as a server, must not keep every later run from starting. */
const longestWaitForCommandsMs = hourMs;

interface RunEnd {
  run: string;
  ending: Ending;
  origin: Origin;
}

export const lastResult = scheduleNote<{ text: string; origin: Origin; at: number }>('result');

const lastEnding = variable<Ending>('schedule.ending');
const mayBeOver = defineAction('schedule.run.mayBeOver');
const stopRun = defineAction<StopRequest>('schedule.run.stop');
const runEnded = defineAction<RunEnd>('schedule.run.ended');

export const isRun = ({ kind }: Session): boolean => kind === 'run';

const select = selectWork();

async function runWithId(store: Store, id: string): Promise<Work | undefined> {
  return (await store.all<WorkRow>(select`WHERE w.id = ${id}`)).map(workFromRow)[0];
}

export async function runOf(
  store: Store,
  { id, sessionId }: Pick<Schedule, 'id' | 'sessionId'>,
): Promise<Work | undefined> {
  const rows = await store.all<WorkRow>(select`WHERE w.session_id = ${sessionId} AND w.kind = 'run'`);
  return rows.map(workFromRow).find(({ actor }) => actor.routine?.id === id);
}

export async function startRun(
  { store, sessions }: Core,
  scope: Scope,
  schedule: Schedule,
  input: Input,
  event?: ScheduleEvent,
): Promise<Change[]> {
  const { session, now } = scope;
  const id = stableId('run', randomId());
  const last = await lastResult.get(store, schedule.id);
  const notes = [
    last && { text: lastResultNotice(last.text, localTime(last.at, schedule.zone)), origin: last.origin },
    event,
  ];
  const events = notes.flatMap((note): SessionEvent[] => (note ? [{ type: 'note', ...note }] : []));
  const child = newChild(session, { id, kind: 'run', name: `${schedule.kind} ${schedule.id}` }, now);
  const work = { id, kind: 'run', sessionId: session.id, runsIn: id, startedAt: now, onStop: stopRun };
  return [
    ...(await sessions.create(scope, child, { events })),
    startWork({ ...work, actor: actorOf(schedule), origin: input.origin }),
    ...post(id, input),
  ];
}

async function runForNextEvent(core: Core, scope: Scope, id: string): Promise<Change[]> {
  const schedule = await getSchedule(core.store, id);
  const next = schedule && !schedule.paused && (await nextEvent(core.store, id));
  if (!schedule || !next || (await runOf(core.store, schedule))) return [];
  if (!(await isWelcome(core, { person: schedule.person, chat: scope.session }))) return [dropWaitingEvents(id)];
  return [next.begin, ...(await startRun(core, scope, schedule, firedInput(schedule, scope.now), next.event))];
}

function reportEnd({ session, state }: Scope, ending: Ending): Change[] {
  const end: RunEnd = { run: session.id, ending, origin: { ...contextOrigin(state), byModel: true } };
  return runEnded.post(session.parentId ?? '', end);
}

/** The check is a step of its own, because until this one is committed the mail that the turn took looks unread. */
export function afterRunsTurn(scope: Scope, ending: Ending): Effect[] {
  if (ending.outcome === 'failed' || ending.outcome === 'stopped') return reportEnd(scope, ending);
  return [lastEnding.set(ending), ...mayBeOver.post(scope.session.id, undefined, { key: mayBeOver.name })];
}

/** A run waits for the work that it started. Work can go without a report, so it also looks again by itself. */
async function endIfOver({ store }: Core, scope: Scope): Promise<Effect[]> {
  const { session, state, now } = scope;
  const ending = lastEnding.get(state);
  if (!ending || state.turn) return [];
  const isOverdue = now - session.createdAt > longestWaitForCommandsMs;
  const work = (await runningWork(store, session)).filter(({ kind }) => kind !== 'job' || !isOverdue);
  const mail = (await readInbox(store, session.id, Number.MAX_SAFE_INTEGER)).filter(isInput);
  const isBusy = work.length + state.calls.length > 0 || mail.some(({ wakeAt }) => wakeAt !== undefined);
  if (!isBusy) return [lastEnding.set(undefined), ...reportEnd(scope, ending)];
  return mayBeOver.post(session.id, undefined, { key: mayBeOver.name, dueAt: now + minuteMs, setAt: now });
}

async function announce(core: Core, scope: Scope, schedule: Schedule, { ending, origin }: RunEnd): Promise<Change[]> {
  const { id, person, to } = schedule;
  const text = ending.outcome === 'done' ? spoken(ending.text) : '';
  const isCutOff = ending.outcome === 'done' && ending.incomplete;
  const failure = ending.outcome === 'failed' ? ending.reason : isCutOff && !text && turnTexts.outOfSteps;
  if (failure)
    return tellChat(
      scope,
      schedule,
      compose((each) => `⚠️ ${id}: ${failure[each]}`),
      true,
    );
  if (!text) return [];
  const whole = isCutOff ? lines(text, '', turnTexts.cutOff)[languageFor(scope.settings, person)] : text;
  return [
    lastResult.set(id, { text, origin: to ? origin : saidAloud(origin), at: scope.now }),
    ...(await postResult(core, scope, schedule, { text: whole, markdown: true }, origin)),
  ];
}

async function conclude(core: Core, scope: Scope, end: RunEnd): Promise<Change[]> {
  const job = (await runWithId(core.store, end.run))?.actor.routine?.id;
  if (!job) return [];
  const schedule = await getSchedule(core.store, job);
  const mayRunAgain = end.ending.outcome === 'failed' && (await hasOffer(core, scope, job));
  return [
    ...(schedule ? await announce(core, scope, schedule, end) : []),
    ...(mayRunAgain ? [holdRunningEvent(job)] : []),
    ...(await core.sessions.remove(end.run)),
  ];
}

/** However a run goes, its schedule moves on: to the next event, or to its end if that has come. */
export async function beforeRunIsDeleted({ store, clock }: Core, { id }: Session): Promise<Change[]> {
  const job = (await runWithId(store, id))?.actor.routine?.id;
  const schedule = job && (await getSchedule(store, job));
  if (!schedule) return [];
  const { sessionId, spent, endsAt = Infinity } = schedule;
  return [
    finishRunningEvent(job),
    ...(schedule.kind === 'job' ? [] : eventsWaiting.post(sessionId, job)),
    ...(spent || endsAt <= clock.now() ? armAt(schedule, clock.now()) : []),
  ];
}

export async function abandonRun({ store, sessions }: Core, { session }: Scope, id: string): Promise<Change[]> {
  const run = await runOf(store, { id, sessionId: session.id });
  return run ? sessions.remove(run.id) : [];
}

export function runHandlers(core: Core): Handler[] {
  return [
    eventsWaiting.handledBy((scope, id) => runForNextEvent(core, scope, id)),
    mayBeOver.handledBy((scope) => endIfOver(core, scope)),
    stopRun.handledBy((scope, { by }) => [
      ...reportEnd(scope, { outcome: 'stopped' }),
      ...stopEffects(scope.state, everythingOpen(scope.state, by)),
    ]),
    runEnded.handledBy((scope, end) => conclude(core, scope, end)),
  ];
}
