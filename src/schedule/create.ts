// The tools that create cron jobs and reminders, and the limits on how many there can be.

import * as z from 'zod';
import { grantNeeds } from '../authority/grants/grants.ts';
import { needsInput } from '../authority/grants/needs.ts';
import type { Person } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Asker } from '../feature.ts';
import { soleIdentity } from '../session/actor.ts';
import { saidAloud } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import { type CallScope, type Outcome, type Tool, tool } from '../session/tool.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import type { Text } from '../util/text.ts';
import { destinationOf, pinDestination, toInput } from './destination.ts';
import { findPeople, membersOf } from './members.ts';
import { insertSchedule, runRequested, type Schedule, scheduleId, schedulesOf } from './records.ts';
import { scheduleTexts as texts, toolGroup, zonedTime } from './texts.ts';
import { endOf, pinWhen, timingOf, type When } from './times.ts';

const maxCronJobs = 50;
/** For each person in each chat. They are counted apart from jobs, so members cannot use up the owner's room. */
const maxReminders = { member: 5, trusted: 50 };
const maxRecurringOfMember = 3;
export const maxTextLength = 4000;

const stringParameter = { type: 'string' };
export const words = z.string().trim().min(1).max(maxTextLength);
export const short = z.string().trim().max(400).optional();
const when = { cron: short, at: short, until: short, timezone: short };

export async function checkRoomForCronJob({ store }: Core, session: Session): Promise<void> {
  const jobs = (await schedulesOf(store, session.id)).filter(({ kind }) => kind !== 'reminder' && kind !== 'watch');
  if (jobs.length >= maxCronJobs)
    throw new UserError({
      en: `There are already ${maxCronJobs} jobs, loops and hooks here, which is the limit. Delete one first; /cron lists them.`,
      zh: `这里已有 ${maxCronJobs} 个定时任务、循环和网络钩子，达到上限。请先删除一个；用 /cron 查看。`,
    });
}

async function checkRoomForReminder(
  { store, authority }: Core,
  { person, chat }: Asker,
  recurs: boolean,
): Promise<void> {
  const isMember = (await authority.rankOf(person, chat.address)) < 1;
  const limit = isMember ? maxReminders.member : maxReminders.trusted;
  const own = (await schedulesOf(store, chat.id)).filter(
    (each) => each.kind === 'reminder' && each.person.id === person.id,
  );
  if (isMember && recurs && own.filter(({ rule }) => rule.type !== 'once').length >= maxRecurringOfMember)
    throw new UserError({
      en: `The asker already has ${maxRecurringOfMember} recurring reminders here, which is the limit below level 1. Delete one first; /cron lists them.`,
      zh: `请求者在这里已有 ${maxRecurringOfMember} 个重复提醒，达到 1 级以下的上限。请先删除一个；用 /cron 查看。`,
    });
  if (own.length >= limit)
    throw new UserError({
      en: `The asker already has ${limit} reminders pending here, which is the limit. Delete one first; /cron lists them.`,
      zh: `请求者在这里已有 ${limit} 个待发提醒，达到上限。请先删除一个；用 /cron 查看。`,
    });
}

export function refuseUnattended({ call }: CallScope): void {
  // Whatever a fired job starts is unattended too, so it cannot get around this through a subtask.
  if (call.actor.unattended)
    throw new UserError(
      'Refused: a fired job, like all unattended work, cannot set jobs or reminders. It is already scheduled: do what it asks now.',
    );
}

/** The schedule that this call makes, which has the voices that the call carries on. */
export function newSchedule(scope: CallScope, what: Omit<Schedule, 'id' | 'sessionId' | 'createdAt'>): Schedule {
  const { session, call, now } = scope;
  // A reminder's text is posted in the chat.
  const origin = what.kind === 'reminder' ? saidAloud(scope.origin) : scope.origin;
  return { id: scheduleId(session, call.id), sessionId: session.id, createdAt: now, origin, ...what };
}

/** Stores it, with the needs that were approved. */
export function saveSchedule(scope: CallScope, schedule: Schedule): Change[] {
  return [...insertSchedule(schedule), ...grantNeeds(scope, { sessionId: schedule.sessionId, task: schedule.id })];
}

async function create(
  scope: CallScope,
  pinned: When & { run_now?: boolean },
  what: Pick<Schedule, 'kind' | 'text' | 'person' | 'target' | 'fresh' | 'to'>,
): Promise<Outcome> {
  const schedule = newSchedule(scope, { ...what, ...(await timingOf(pinned, scope.now)) });
  const runNow = pinned.run_now ? runRequested.post(schedule.sessionId, schedule.id) : [];
  return {
    result: `Set ${schedule.id}${schedule.target ? ` for ${schedule.target.id}` : ''}: ${texts.timing(schedule).en}${pinned.run_now ? ', and it also runs now' : ''}. Tell the asker these times, with the zone.`,
    effects: [...saveSchedule(scope, schedule), ...runNow],
  };
}

const endCaution = (endsAt: number | undefined, zone: string): Text =>
  endsAt === undefined
    ? { en: 'It never ends: it repeats until someone deletes it.', zh: '它永不结束：会一直重复，直到被删除。' }
    : {
        en: `It repeats, and ends ${zonedTime(endsAt, zone).en}.`,
        zh: `它会重复运行，于 ${zonedTime(endsAt, zone).zh} 结束。`,
      };

export function createTool(core: Core): Tool {
  return tool({
    name: 'cron_create',
    description:
      'Run a standalone prompt unattended. at, cron: as in remind. Lasts 7 days, or until a date or "never". to: another chat. in_chat: sees this chat.',
    parameters: {
      type: 'object',
      properties: {
        prompt: stringParameter,
        at: stringParameter,
        cron: stringParameter,
        until: stringParameter,
        timezone: stringParameter,
        to: stringParameter,
        in_chat: { type: 'boolean' },
        run_now: { type: 'boolean' },
        needs: { type: 'array', items: stringParameter, description: 'As in create_subtask' },
      },
      required: ['prompt'],
    },
    input: z.object({
      prompt: words,
      ...when,
      recurring: z.boolean().optional(),
      in_chat: z.boolean().optional(),
      run_now: z.boolean().optional(),
      to: toInput,
      needs: needsInput,
    }),
    risk: 'dangerous',
    nature: 'steers',
    grant: { words: { en: 'schedule a job', zh: '创建定时任务' } },
    intent: ({ needs, to }) => ({ needs, ...(to && { nature: undefined }) }),
    offered: ({ session }) => session.kind !== 'run',
    repeatable: true,
    once: true,
    group: toolGroup,
    listedIn: ['chat'],
    async pin(input, scope) {
      refuseUnattended(scope);
      const { prompt, in_chat, run_now, needs } = input;
      const destination = await pinDestination(core, scope, input.to);
      if (run_now && !input.cron) throw new UserError('run_now is for a job that repeats. Give cron, or leave it out.');
      if (destination.to && in_chat)
        throw new UserError('A job that runs in this chat answers here. Give to or in_chat, not both.');
      return { prompt, ...(await pinWhen(input, scope)), in_chat, run_now, ...destination, needs };
    },
    check: (_, { session }) => checkRoomForCronJob(core, session),
    caution: (input, { now }) => ({
      text: input.cron
        ? endCaution(endOf(input, now), input.timezone ?? '')
        : { en: 'It runs once, with nobody there to ask.', zh: '它只运行一次，运行时无人值守。' },
    }),
    async run(input, scope) {
      await checkRoomForCronJob(core, scope.session);
      const to = await destinationOf(core, scope, input);
      // A subtask's job reports to its parent, so it runs in that subtask.
      const fresh = !scope.session.parentId && !input.in_chat && Boolean(input.cron || to);
      return create(scope, input, { kind: 'job', text: input.prompt, person: soleIdentity(scope.actor), fresh, to });
    },
  });
}

const idsOf = (people: readonly Person[]): string => people.map(({ id }) => id).join(', ');

/** Whoever asked is one of the turn's participants, never the approver or a bystander. */
async function peopleOfReminder(
  { store, authority }: Core,
  { session, call }: CallScope,
  { for: whom, by }: { for?: string; by?: string },
): Promise<Pick<Schedule, 'person' | 'target'>> {
  const { people } = call.actor;
  const person = people.length === 1 ? people[0] : people.find(({ id }) => id === (by ?? whom));
  if (!person)
    throw new UserError(`Several people are in this turn. Set "by" to the id of the one who asked: ${idsOf(people)}.`);
  if (!whom || whom === person.id || /^(me|myself|我|自己)$/i.test(whom)) return { person };
  const others = (await membersOf(store, session)).filter(({ id }) => !people.some((each) => each.id === id));
  const [target, ...namesakes] = findPeople(whom, [...people, ...others]);
  if (target && namesakes.length > 0)
    throw new UserError(
      `Not set: several people here are called "${oneLine(whom)}". Set "for" to one of ${idsOf([target, ...namesakes].slice(0, 10))}, or ask which.`,
    );
  if (!target || (await authority.rankOf(target, session.address)) < 0)
    throw new UserError(
      `Not set: "${oneLine(whom)}" is nobody who can be reminded in this chat. They must have written here, and not be banned. Give their id, handle or whole name, or tell the asker.`,
    );
  return target.id === person.id ? { person } : { person, target };
}

export function remindTool(core: Core): Tool {
  return tool({
    name: 'remind',
    description:
      'Post fixed text here later, pinging someone. Give at ("in 20m", "2030-01-31 09:00") or 5-field cron, in chat time.',
    parameters: {
      type: 'object',
      properties: {
        text: stringParameter,
        at: stringParameter,
        cron: stringParameter,
        for: { ...stringParameter, description: 'Id or name; default asker' },
      },
      required: ['text'],
    },
    input: z.object({ text: words, ...when, for: short, by: short }),
    risk: 'safe',
    // Once the input is pinned, `by` is there only if it reminds someone else.
    riskOf: ({ cron, by }) => (cron && by ? 'sensitive' : 'safe'),
    nature: 'steers',
    repeatable: true,
    once: true,
    needsPerson: true,
    offered: ({ session }) => !session.parentId,
    async pin(input, scope) {
      refuseUnattended(scope);
      const pinned = await pinWhen({ ...input, until: input.until || 'never' }, scope);
      const { person, target } = await peopleOfReminder(core, scope, input);
      return { text: input.text, ...pinned, for: (target ?? person).id, ...(target && { by: person.id }) };
    },
    async run(input, scope) {
      const { person, target } = await peopleOfReminder(core, scope, input);
      await checkRoomForReminder(core, { person, chat: scope.session }, Boolean(input.cron));
      return create(scope, input, { kind: 'reminder', text: input.text, person, target });
    },
  });
}
