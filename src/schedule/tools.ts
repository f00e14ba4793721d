import * as z from 'zod';
import type { Core } from '../core.ts';
import { soleIdentity } from '../session/actor.ts';
import { type CallScope, type Outcome, type Tool, tool } from '../session/tool.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { membersOf, peopleCalled } from './members.ts';
import {
  checkRoomForJob,
  checkRoomForReminder,
  deletingRisk,
  findSchedule,
  isOwn,
  listingRisk,
  longestText,
} from './operations.ts';
import { schedulePrompts as prompts } from './prompts.ts';
import { cancelSchedule, insertSchedule, type Schedule, scheduleId, visibleFrom } from './records.ts';
import { scheduleTexts as texts } from './texts.ts';
import { endOf, pinWhen, timingOf, type When } from './timing.ts';

const words = z.string().trim().min(1).max(longestText);
const short = z.string().trim().max(400).optional();
const when = { cron: short, at: short, until: short, timezone: short };

async function create(
  scope: CallScope,
  pinned: When,
  what: Pick<Schedule, 'kind' | 'text' | 'person' | 'target'>,
): Promise<Outcome> {
  const { session, call, now } = scope;
  const id = scheduleId(session, call.id);
  const schedule: Schedule = { id, sessionId: session.id, createdAt: now, ...what, ...(await timingOf(pinned, now)) };
  return { result: prompts.created(schedule), effects: insertSchedule(schedule) };
}

export function createTool(core: Core): Tool {
  return tool({
    name: 'cron_create',
    description: prompts.create,
    input: z.object({ prompt: words, ...when, recurring: z.boolean().optional() }),
    risk: 'dangerous',
    repeatable: true,
    once: true,
    group: prompts.group,
    async pin(input, scope) {
      // Whatever a fired job starts is unattended too, so it cannot go through a subtask either.
      if (scope.call.actor.unattended) throw new UserError(prompts.notFromFired);
      return { prompt: input.prompt, ...(await pinWhen(input, scope)) };
    },
    check: (_, { session }) => checkRoomForJob(core, session),
    caution: (input, { now }) => ({
      text: input.cron ? texts.cardEnds(endOf(input, now), input.timezone ?? '') : texts.cardOnce,
    }),
    async run(input, scope) {
      await checkRoomForJob(core, scope.session);
      return create(scope, input, { kind: 'job', text: input.prompt, person: soleIdentity(scope.actor) });
    },
  });
}

/** Whoever asked is one of the turn's participants, never the approver or a bystander. */
async function peopleOfReminder(
  { store, authority }: Core,
  { session, call }: CallScope,
  { for: whom, by }: { for?: string; by?: string },
): Promise<Pick<Schedule, 'person' | 'target'>> {
  const { people } = call.actor;
  const person = people.length === 1 ? people[0] : people.find(({ id }) => id === (by ?? whom));
  if (!person) throw new UserError(prompts.remindWhom(people));
  if (!whom || whom === person.id || /^(me|myself|我|自己)$/i.test(whom)) return { person };
  const others = (await membersOf(store, session)).filter(({ id }) => !people.some((each) => each.id === id));
  const [target, ...namesakes] = peopleCalled(whom, [...people, ...others]);
  if (target && namesakes.length > 0) throw new UserError(prompts.severalCalled(oneLine(whom), [target, ...namesakes]));
  if (!target || (await authority.rankOf(target, session.address)) < 0)
    throw new UserError(prompts.notInChat(oneLine(whom)));
  return target.id === person.id ? { person } : { person, target };
}

export function remindTool(core: Core): Tool {
  return tool({
    name: 'remind',
    description: prompts.remind,
    parameters: prompts.remindParameters,
    input: z.object({ text: words, ...when, for: short, by: short }),
    risk: 'safe',
    riskOf: ({ cron }) => (cron ? 'sensitive' : 'safe'),
    repeatable: true,
    once: true,
    needsPerson: true,
    offered: ({ session }) => !session.parentId,
    async pin(input, scope) {
      if (scope.call.actor.unattended) throw new UserError(prompts.notFromFired);
      const pinned = await pinWhen({ ...input, until: input.until || 'never' }, scope);
      const { person, target } = await peopleOfReminder(core, scope, input);
      return { text: input.text, ...pinned, for: (target ?? person).id, ...(target && { by: person.id }) };
    },
    async run(input, scope) {
      const { person, target } = await peopleOfReminder(core, scope, input);
      await checkRoomForReminder(core, { person, chat: scope.session });
      return create(scope, input, { kind: 'reminder', text: input.text, person, target });
    },
  });
}

export function listTool({ store }: Core): Tool {
  return tool({
    name: 'cron_list',
    description: prompts.list,
    input: z.object({ mine: z.boolean().optional() }),
    risk: 'safe',
    riskOf: ({ mine = false }) => listingRisk(mine),
    readOnly: true,
    repeatable: true,
    concurrent: true,
    group: prompts.group,
    async run({ mine }, { session, call }) {
      const isWanted = (schedule: Schedule): boolean => !mine || call.actor.people.some((one) => isOwn(schedule, one));
      return { result: (await visibleFrom(store, session)).filter(isWanted).map(prompts.listed) };
    },
  });
}

export function deleteTool({ store }: Core): Tool {
  const find = async ({ session }: CallScope, id: string): Promise<Schedule> =>
    findSchedule(await visibleFrom(store, session), id);
  return tool({
    name: 'cron_delete',
    description: prompts.delete,
    input: z.object({ id: z.string().trim().max(100) }),
    risk: 'safe',
    async riskOf({ id }, scope) {
      const schedule = await find(scope, id);
      return deletingRisk(scope.call.actor.people.every((person) => isOwn(schedule, person)));
    },
    repeatable: true,
    group: prompts.group,
    pin: async ({ id }, scope) => ({ id: (await find(scope, id)).id }),
    caution: async ({ id }, scope) => ({ text: texts.line(await find(scope, id)) }),
    async run({ id }, scope) {
      const schedule = await find(scope, id);
      return { result: texts.deleted(schedule).en, effects: cancelSchedule(schedule) };
    },
  });
}
