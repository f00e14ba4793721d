// Runs, pauses, resumes and edits a schedule, by the same rules for `/cron`, the model and the console.

import * as z from 'zod';
import { grantsIn, revokeGrant } from '../authority/grants/grants.ts';
import { accountIn } from '../authority/judgement.ts';
import { withdrawOffer } from '../authority/unattended.ts';
import type { Person } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Asker, Handled } from '../feature.ts';
import { soleIdentity } from '../session/actor.ts';
import { withdraw } from '../session/inbox.ts';
import { mergeOrigins, type Origin, saidAloud, saidBy } from '../session/origin.ts';
import { type CallScope, type Tool, tool } from '../session/tool.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { lines, type Text } from '../util/text.ts';
import { maxTextLength, refuseUnattended, short, words } from './create.ts';
import { nextOccurrence, readCron } from './cron.ts';
import { eventsWaiting } from './events.ts';
import { deletingRisk, findSchedule, isOwn, shownAloud } from './operations.ts';
import {
  cancelled,
  firedKey,
  lifetimeMs,
  runRequested,
  type Schedule,
  updateSchedule,
  visibleFrom,
} from './records.ts';
import { permissionToMake } from './rights.ts';
import { lastResult, runOf } from './runs.ts';
import { scheduleTexts, toolGroup } from './texts.ts';
import { pinTime, readInterval, readTime, runAfter } from './times.ts';

export const controls = ['run', 'pause', 'resume'] as const;
export type Control = (typeof controls)[number];

export interface Edit {
  prompt?: string;
  /** A time, a cron expression or an interval, whichever it has now. */
  when?: string;
  until?: string;
  paused?: boolean;
}

const texts = {
  running: (id: string): Text => ({ en: `Running ${id} now.`, zh: `正在运行 ${id}。` }),
  stillRunning: (id: string): Text => ({
    en: `${id} is running already. /tasks shows it.`,
    zh: `${id} 已在运行。用 /tasks 查看。`,
  }),
  changed: (schedule: Schedule): Text => {
    const timing = scheduleTexts.timing(schedule);
    return { en: `Updated ${schedule.id}: ${timing.en}.`, zh: `已更新 ${schedule.id}：${timing.zh}。` };
  },
  takenOver: { en: 'It now acts as you, since the words are yours.', zh: '内容出自你，所以它现在以你的身份运行。' },
  grantsGone: {
    en: 'Its grants were given for the old prompt, and are gone. It will ask for what it needs.',
    zh: '它的授权是给旧提示的，现已撤销。需要时它会重新申请。',
  },
  badPrompt: { en: `A prompt has 1 to ${maxTextLength} characters.`, zh: `提示须为 1 到 ${maxTextLength} 个字符。` },
  hasFired: { en: 'It has fired already. Set a new one.', zh: '它已经触发过了，请重新设置。' },
  hasNoTimes: { en: 'It has no times to change.', zh: '它没有可修改的时间。' },
  hasNoEnd: { en: 'It runs once, so it has no end to change.', zh: '它只运行一次，没有结束时间可改。' },
  loopEnds: { en: 'A loop lasts at most 7 days from now.', zh: '循环从现在起最多持续 7 天。' },
  noRunLeft: {
    en: 'It would end before its next run. Change "until" first, to a later date or "never".',
    zh: '它会在下次运行前结束。请先把“until”改成更晚的日期或“never”。',
  },
};

const timeOf = (field: 'at' | 'until', given: string, zone: string, now: number): number =>
  readTime(field, pinTime(field, given, zone, now), zone, now);

async function withTimes(schedule: Schedule, when: string, now: number): Promise<Schedule> {
  const { rule, zone } = schedule;
  if (rule.type === 'once') return { ...schedule, nextAt: timeOf('at', when, zone, now) };
  if (rule.type === 'interval') {
    const everyMs = readInterval(when);
    return { ...schedule, rule: { type: 'interval', everyMs }, nextAt: now + everyMs };
  }
  if (rule.type !== 'cron') throw new UserError(texts.hasNoTimes);
  const cron = await readCron(when, now);
  return { ...schedule, rule: { type: 'cron', cron }, nextAt: await nextOccurrence(cron, zone, now) };
}

function withEnd(schedule: Schedule, until: string, now: number): Schedule {
  if (schedule.rule.type === 'once') throw new UserError(texts.hasNoEnd);
  const endsAt = /^(never|永不)$/i.test(until) ? undefined : timeOf('until', until, schedule.zone, now);
  if (schedule.kind === 'loop' && (endsAt ?? Infinity) > now + lifetimeMs + 1000) throw new UserError(texts.loopEnds);
  return { ...schedule, endsAt, keptUntil: undefined, keepOffered: true };
}

/** What came due during the pause is skipped, unless no other run would follow it. */
async function resumed(schedule: Schedule, now: number): Promise<Schedule> {
  const { nextAt, rule } = schedule;
  const isAhead = rule.type === 'once' || rule.type === 'called' || (nextAt ?? 0) > now;
  return { ...schedule, paused: undefined, nextAt: isAhead ? nextAt : ((await runAfter(schedule, now)) ?? now) };
}

async function retimed(stored: Schedule, { when, until, paused }: Edit, now: number): Promise<Schedule> {
  if (stored.spent) throw new UserError(texts.hasFired);
  let schedule = when ? await withTimes(stored, when, now) : stored;
  if (until) schedule = withEnd(schedule, until, now);
  if (when && (schedule.nextAt ?? 0) > (schedule.endsAt ?? Infinity)) throw new UserError(texts.noRunLeft);
  if (paused) return { ...schedule, paused };
  return paused === false && schedule.paused ? resumed(schedule, now) : schedule;
}

const isSamePerson = (core: Core, person: Person, id: string): boolean =>
  accountIn(core, { people: [person] }, { id }) !== undefined;

/**
 * New words never get the rights that were given to the old ones. The schedule passes to whoever edits it, and keeps
 * only the grants of someone whose words alone it now holds.
 */
async function reworded(
  core: Core,
  schedule: Schedule,
  { text, origin, editor, rootId }: { text: string; origin: Origin; editor: Person; rootId: string },
): Promise<{ schedule: Schedule; changes: Change[]; notes: (Text | false)[] }> {
  if (!text || text.length > maxTextLength) throw new UserError(texts.badPrompt);
  const { id, sessionId, kind, person, target } = schedule;
  const isCreator = isSamePerson(core, person, editor.id);
  const lost = (await grantsIn(core.store, rootId)).filter(
    ({ task, giver }) =>
      task === id && !(isCreator && origin.voices.every((voice) => isSamePerson(core, giver, voice))),
  );
  const words = { text, origin: kind === 'reminder' ? saidAloud(origin) : origin };
  // A watched address may have been made from private results too.
  if (schedule.source && schedule.origin?.private)
    words.origin = mergeOrigins([origin, { voices: [], private: schedule.origin.private }]);
  const heir = { person: editor, target: kind === 'reminder' ? (target ?? person) : undefined };
  return {
    schedule: { ...schedule, ...words, ...(!isCreator && heir) },
    changes: [
      ...lost.flatMap((grant) => revokeGrant(grant, editor, core.clock.now())),
      ...withdrawOffer.post(sessionId, id),
      withdraw(sessionId, firedKey(id)),
      ...(isCreator ? [] : [lastResult.drop(id), ...cancelled.post(sessionId, id)]),
    ],
    notes: [!isCreator && texts.takenOver, lost.length > 0 && texts.grantsGone],
  };
}

async function applyEdit(
  core: Core,
  { person: editor, chat }: Asker,
  stored: Schedule,
  edit: Edit,
  origin: Origin,
): Promise<{ reply: Text; changes: Change[] }> {
  const { id, sessionId } = stored;
  const timed = await retimed(stored, edit, core.clock.now());
  const text = edit.prompt?.trim();
  const { schedule, changes, notes } =
    text === undefined
      ? { schedule: timed, changes: [], notes: [] }
      : await reworded(core, timed, { text, origin, editor, rootId: chat.rootId });
  const waiting = schedule.paused ? [withdraw(sessionId, firedKey(id))] : eventsWaiting.post(sessionId, id);
  return {
    reply: lines(texts.changed(schedule), ...notes),
    changes: [...updateSchedule(schedule), ...changes, ...waiting],
  };
}

/** Pausing is judged as deleting. Anything else also takes the right to make such a schedule. */
export async function demandControl(
  core: Core,
  { person, chat }: Asker,
  typed: string,
  verb: string,
): Promise<Schedule> {
  const { store, authority } = core;
  const schedule = findSchedule(await visibleFrom(store, chat), typed);
  const isHers = verb === 'pause' ? isOwn(schedule, person) : schedule.person.id === person.id;
  const what = `/cron ${verb} ${schedule.id}`;
  await authority.demand(person, chat.address, { capability: 'tool:cron_delete', risk: deletingRisk(isHers) }, what);
  if (verb !== 'pause' && !(verb === 'resume' && isHers))
    await authority.demand(person, chat.address, permissionToMake(schedule), what);
  return schedule;
}

export async function editSchedule(core: Core, asker: Asker, typed: string, edit: Edit): Promise<Handled> {
  return applyEdit(core, asker, await demandControl(core, asker, typed, 'edit'), edit, saidBy(asker.person));
}

async function requestRun(core: Core, schedule: Schedule): Promise<{ reply: Text; changes: Change[] }> {
  const { id, sessionId } = schedule;
  if (await runOf(core.store, schedule)) return { reply: texts.stillRunning(id), changes: [] };
  return { reply: texts.running(id), changes: runRequested.post(sessionId, id) };
}

export async function controlSchedule(core: Core, asker: Asker, typed: string, control: Control): Promise<Handled> {
  const schedule = await demandControl(core, asker, typed, control);
  if (control !== 'run') return applyEdit(core, asker, schedule, { paused: control === 'pause' }, saidBy(asker.person));
  return requestRun(core, schedule);
}

export function editTool(core: Core): Tool {
  const find = async ({ session }: CallScope, id: string): Promise<Schedule> =>
    findSchedule(await visibleFrom(core.store, session), id);
  return tool({
    name: 'cron_edit',
    description:
      'Change a job, watch, hook or reminder by id. when is a time, cron or interval, whichever it has now. run: run it once now.',
    input: z.object({
      id: z.string().trim().max(100),
      prompt: words.optional(),
      when: short,
      until: short,
      paused: z.boolean().optional(),
      run: z.boolean().optional(),
    }),
    risk: 'safe',
    async riskOf({ id }, scope) {
      const { risk = 'dangerous' } = permissionToMake(await find(scope, id));
      return risk === 'safe' || risk === 'sensitive' ? deletingRisk(false) : 'dangerous';
    },
    async intent({ id }, scope) {
      const schedule = await find(scope, id);
      return permissionToMake(schedule).risk === 'safe' ? { owners: [schedule.person.id] } : {};
    },
    grant: { words: { en: 'change a schedule', zh: '修改定时安排' } },
    repeatable: true,
    group: toolGroup,
    offered: ({ session }) => !session.parentId,
    async pin(input, scope) {
      refuseUnattended(scope);
      const schedule = await find(scope, input.id);
      const isEdit = Boolean(input.prompt || input.when || input.until) || input.paused !== undefined;
      if (isEdit === Boolean(input.run))
        throw new UserError('Give either run: true, or what to change: prompt, when, until or paused.');
      if (isEdit) await retimed(schedule, input, scope.now);
      return { ...input, id: schedule.id };
    },
    caution: async ({ id }, scope) => ({ text: scheduleTexts.line(shownAloud(await find(scope, id))) }),
    async run({ id, run, ...edit }, scope) {
      const asker = { person: soleIdentity(scope.actor), chat: scope.session };
      const schedule = await find(scope, id);
      const { reply, changes } = await (run
        ? requestRun(core, schedule)
        : applyEdit(core, asker, schedule, edit, scope.origin));
      return { result: reply.en, effects: changes };
    },
  });
}
