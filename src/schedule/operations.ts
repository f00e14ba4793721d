// Finds, lists and deletes schedules, by the same rules for `/cron`, the tools and the console.

import * as z from 'zod';
import type { Permission } from '../authority/authority.ts';
import { deletingOwn } from '../authority/ownership.ts';
import type { Person } from '../chat.ts';
import type { Risk } from '../config/config.ts';
import type { Core } from '../core.ts';
import type { Asker, Handled } from '../feature.ts';
import { mayRead, mergeOrigins, noOrigin } from '../session/origin.ts';
import { type CallScope, type Tool, tool } from '../session/tool.ts';
import { readableBy } from '../session/view.ts';
import { UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { pick } from '../util/picking.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { lines } from '../util/text.ts';
import { cancelSchedule, type Schedule, scheduleOrigin, visibleFrom } from './records.ts';
import { subjectOf, scheduleTexts as texts, toolGroup } from './texts.ts';

export const noneHere = { en: 'Nothing is scheduled for you here.', zh: '这里没有你的定时安排。' };

/** Whoever is to be reminded may see and delete the reminder too. */
export const isOwn = ({ person, target }: Schedule, { id }: Person): boolean => person.id === id || target?.id === id;
const listingRisk = (ownOnly: boolean): Risk => (ownOnly ? 'safe' : 'sensitive');
export const deletingRisk = (ownOnly: boolean): Risk => (ownOnly ? 'safe' : 'restricted');

/** For someone who may not read what its text was made from. */
const withoutText = (schedule: Schedule): Schedule => ({ ...schedule, text: '…', source: undefined, origin: noOrigin });

export const shownAloud = (schedule: Schedule): Schedule =>
  schedule.origin?.private ? withoutText(schedule) : schedule;

/** Takes an id in any case, with or without its prefix, or enough of its start to tell it from the others. */
export function findSchedule(schedules: readonly Schedule[], typed: string): Schedule {
  const start = `t_${typed.toLowerCase().replace(/^\W*(t_)?|\b\W+$/g, '')}`;
  const [found, another] = schedules.filter(({ id }) => id.startsWith(start));
  if (!found || another || start.length < 6)
    throw new UserError({
      en: `There is no schedule "${oneLine(typed)}" here. /cron lists their ids.`,
      zh: `这里没有“${oneLine(typed)}”这项定时安排。用 /cron 查看 ID。`,
    });
  return found;
}

/** The chat's schedules, or only the asker's own if she may not see the rest. */
export async function listSchedules({ authority, store }: Core, { person, chat }: Asker): Promise<Schedule[]> {
  const need = (ownOnly: boolean): Permission => ({ capability: 'tool:cron_list', risk: listingRisk(ownOnly) });
  await authority.demand(person, chat.address, need(true), '/cron');
  const rank = await authority.rankOf(person, chat.address);
  const seesAll = authority.allows(rank, need(false));
  return (await visibleFrom(store, chat))
    .filter((schedule) => seesAll || isOwn(schedule, person))
    .map((schedule) => (mayRead(scheduleOrigin(schedule), { id: person.id, rank }) ? schedule : withoutText(schedule)));
}

/** Each of `which` is an id, `mine` or `all`. Either all of them are deleted, or none. */
export async function deleteSchedules(core: Core, { person, chat }: Asker, which: readonly string[]): Promise<Handled> {
  const schedules = await visibleFrom(core.store, chat);
  const isMine = (schedule: Schedule): boolean => isOwn(schedule, person);
  const chosen = pick(schedules, which, { isMine, find: (id) => findSchedule(schedules, id) });
  const need = { capability: 'tool:cron_delete', risk: deletingRisk(chosen.every(isMine)) };
  await core.authority.demand(person, chat.address, need, `/cron delete ${oneLine(which.join(' '))}`);
  const reply = chosen.length > 0 ? lines(...chosen.map(shownAloud).map(texts.deleted)) : noneHere;
  return { reply, changes: chosen.flatMap(cancelSchedule) };
}

export const deleteVerb = /^(delete|del|remove|rm|cancel|stop|删除|取消|停止)$/i;

const asJson = (schedule: Schedule): Json => ({
  id: schedule.id,
  kind: schedule.kind,
  by: schedule.person.id,
  for: schedule.target?.id,
  when: texts.timing(schedule).en,
  text: shorten(subjectOf(schedule), 300),
});

export function listTool({ store, gate }: Core): Tool {
  return tool({
    name: 'cron_list',
    description:
      "List this chat's jobs, loops, watches, hooks and reminders. Anyone may list their own, with mine: true.",
    input: z.object({ mine: z.boolean().optional() }),
    risk: 'safe',
    riskOf: ({ mine = false }) => listingRisk(mine),
    nature: 'reads',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    group: toolGroup,
    async run({ mine }, scope) {
      const { session, call } = scope;
      const isWanted = (schedule: Schedule): boolean => !mine || call.actor.people.some((one) => isOwn(schedule, one));
      const isReadable = await readableBy(gate, scope);
      const listed = (await visibleFrom(store, session))
        .filter(isWanted)
        .map((schedule) => (isReadable(scheduleOrigin(schedule), true) ? schedule : withoutText(schedule)));
      return { result: listed.map(asJson), origin: mergeOrigins(listed.map(scheduleOrigin)) };
    },
  });
}

export function deleteTool({ store }: Core): Tool {
  const find = async ({ session }: CallScope, id: string): Promise<Schedule> =>
    findSchedule(await visibleFrom(store, session), id);
  return tool({
    name: 'cron_delete',
    description: 'Delete a job, loop, watch, hook or reminder by id. Anyone may delete their own.',
    input: z.object({ id: z.string().trim().max(100) }),
    risk: 'safe',
    riskOf: () => deletingRisk(false),
    async intent({ id }, scope) {
      const schedules = await visibleFrom(store, scope.session);
      const schedule = findSchedule(schedules, id);
      const { person, target = person } = schedule;
      const isOnly = schedules.filter((each) => isOwn(each, person)).length === 1;
      return deletingOwn(scope, { owners: [person.id, target.id], label: `${id} ${subjectOf(schedule)}`, isOnly });
    },
    repeatable: true,
    group: toolGroup,
    pin: async ({ id }, scope) => ({ id: (await find(scope, id)).id }),
    caution: async ({ id }, scope) => ({ text: texts.line(shownAloud(await find(scope, id))) }),
    async run({ id }, scope) {
      const schedule = await find(scope, id);
      const shown = shownAloud(schedule);
      return { result: texts.deleted(shown).en, origin: scheduleOrigin(shown), effects: cancelSchedule(schedule) };
    },
  });
}
