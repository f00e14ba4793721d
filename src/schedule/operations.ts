// Listing, deleting and the limits, for tools, commands and the console alike.
import type { Need } from '../authority/authority.ts';
import type { Person } from '../chat.ts';
import type { Risk } from '../config/config.ts';
import type { Core } from '../core.ts';
import type { Asker, Handled } from '../feature.ts';
import { pick } from '../gateway/commands/picking.ts';
import type { Session } from '../session/records.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { lines } from '../util/text.ts';
import { cancelSchedule, type Schedule, schedulesOf, visibleFrom } from './records.ts';
import { scheduleTexts as texts } from './texts.ts';

const maxJobs = 50;
/** For each person in each chat. They are counted apart from jobs, so members cannot use up the owner's room. */
const maxReminders = { member: 5, trusted: 50 };
export const longestText = 4000;

/** Whoever is to be reminded may see and delete the reminder too. */
export const isOwn = ({ person, target }: Schedule, { id }: Person): boolean => person.id === id || target?.id === id;
export const listingRisk = (ownOnly: boolean): Risk => (ownOnly ? 'safe' : 'sensitive');
export const deletingRisk = (ownOnly: boolean): Risk => (ownOnly ? 'safe' : 'restricted');

export async function checkRoomForJob({ store }: Core, session: Session): Promise<void> {
  const jobs = (await schedulesOf(store, session.id)).filter(({ kind }) => kind !== 'reminder');
  if (jobs.length >= maxJobs) throw new UserError(texts.tooManyJobs(maxJobs));
}

export async function checkRoomForReminder({ store, authority }: Core, { person, chat }: Asker): Promise<void> {
  const limit = (await authority.rankOf(person, chat.address)) >= 1 ? maxReminders.trusted : maxReminders.member;
  const own = (await schedulesOf(store, chat.id)).filter(
    (each) => each.kind === 'reminder' && each.person.id === person.id,
  );
  if (own.length >= limit) throw new UserError(texts.tooManyReminders(limit));
}

/** Takes an id in any case, with or without its prefix, or enough of its start to tell it from the others. */
export function findSchedule(schedules: readonly Schedule[], typed: string): Schedule {
  const start = `t_${typed.toLowerCase().replace(/^\W*(t_)?|\b\W+$/g, '')}`;
  const [found, another] = schedules.filter(({ id }) => id.startsWith(start));
  if (!found || another || start.length < 6) throw new UserError(texts.noSuch(oneLine(typed)));
  return found;
}

/** The chat's schedules, or only the asker's own if she may not see the rest. */
export async function listSchedules({ authority, store }: Core, { person, chat }: Asker): Promise<Schedule[]> {
  const need = (ownOnly: boolean): Need => ({ capability: 'tool:cron_list', risk: listingRisk(ownOnly) });
  await authority.demand(person, chat.address, need(true), '/cron');
  const seesAll = authority.allows(await authority.rankOf(person, chat.address), need(false));
  return (await visibleFrom(store, chat)).filter((schedule) => seesAll || isOwn(schedule, person));
}

/** Each of `which` is an id, `mine` or `all`. Either all of them are deleted, or none. */
export async function deleteSchedules(core: Core, { person, chat }: Asker, which: readonly string[]): Promise<Handled> {
  const schedules = await visibleFrom(core.store, chat);
  const isMine = (schedule: Schedule): boolean => isOwn(schedule, person);
  const chosen = pick(schedules, which, { isMine, find: (id) => findSchedule(schedules, id) });
  const need = { capability: 'tool:cron_delete', risk: deletingRisk(chosen.every(isMine)) };
  await core.authority.demand(person, chat.address, need, `/cron delete ${oneLine(which.join(' '))}`);
  const reply = chosen.length > 0 ? lines(...chosen.map(texts.deleted)) : texts.none;
  return { reply, changes: chosen.flatMap(cancelSchedule) };
}
