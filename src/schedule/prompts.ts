// What the model is told about jobs, reminders and loops.
import type { Person } from '../chat.ts';
import { type Framed, frame, nest, notice, plain } from '../session/frame.ts';
import type { Json } from '../util/json.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { dayMs, localDate, localTime } from '../util/time.ts';
import type { Schedule } from './records.ts';
import { scheduleTexts, zonedTime } from './texts.ts';

const text = { type: 'string' };

function examples(field: 'at' | 'until', now: number, zone: string): string {
  const date = localDate(now + dayMs, zone);
  const forms = field === 'at' ? `"${date} 09:00", "18:30" or "in 20m"` : `"${date}", "in 30d" or "never"`;
  return `It is now ${zonedTime(now, zone)}. Write it like ${forms}.`;
}

export const schedulePrompts = {
  group: { name: 'schedule', summary: 'run a prompt later or regularly; list, delete reminders' },
  remind:
    'Post text here later, pinging someone. Give at ("in 20m", "2030-01-31 09:00") or 5-field cron, in chat time.',
  remindParameters: {
    type: 'object',
    properties: { text, at: text, cron: text, for: { ...text, description: 'Id or name; default asker' } },
    required: ['text'],
  },
  create:
    'Run a prompt here later, as a turn that nobody attends and that can get no approval. Write it to stand alone. ' +
    'Give at ("in 2h", "2030-01-31 09:00") for once, or cron (5 fields, "0 9 * * 1-5"; recurring: false for its next time only). ' +
    "Times are in the chat's zone unless timezone names another: do not convert them. " +
    'A recurring job ends after 7 days unless until is a date or "never", which suits a lasting routine. To only post a text, use remind.',
  list: "List this chat's jobs, loops and reminders. Anyone may list their own, with mine: true.",
  delete: 'Delete a job, loop or reminder by id. Anyone may delete their own.',
  wakeup: 'In a self-paced /loop: run it again after delay_seconds (60 to 3600), or end it with stop: true.',

  created: (schedule: Schedule): string =>
    `Set ${schedule.id}${schedule.target ? ` for ${schedule.target.id}` : ''}: ${scheduleTexts.timing(schedule).en}. Tell the asker these times, with the zone.`,
  listed: (schedule: Schedule): Json => ({
    id: schedule.id,
    kind: schedule.kind,
    by: schedule.person.id,
    for: schedule.target?.id,
    when: scheduleTexts.timing(schedule).en,
    text: shorten(schedule.text, 300),
  }),

  aboutFired: notice(
    'schedule',
    'A <message> with a fired attribute is a stored prompt whose time has come; nobody has just written it. ' +
      'Do what it says now, once. It is already scheduled, so set no job or reminder for it.',
  ),
  pacing: notice(
    'loop',
    'You pace this loop. Before your final reply, call schedule_wakeup (through more_tools if need be) with ' +
      '{"delay_seconds": 60 to 3600}, or with {"stop": true} once its work is done.',
  ),
  fired({ id, person, zone, text: prompt }: Schedule, now: number, missedAt: number | undefined): Framed {
    const late = missedAt && `was due ${localTime(missedAt, zone)}`;
    return frame('message', { fired: id, set_by: oneLine(person.name), time: localTime(now, zone), late }, prompt);
  },
  reminded: ({ person, target = person, zone, text: posted }: Schedule, now: number): Framed =>
    nest('notice', { type: 'reminder', for: target.id, time: localTime(now, zone) }, [
      plain('Errand posted this reminder. It needs nothing from you.'),
      frame('result', {}, shorten(posted, 300)),
    ]),

  wakesIn: (seconds: number): string => `The loop runs again in ${seconds} seconds, unless it has ended by then.`,
  loopStopped: 'The loop has ended.',
  delayOrStop: 'Give delay_seconds, or stop: true.',
  notInLoop:
    'This turn is not a run of a self-paced /loop. Use remind or cron_create for later, and cron_delete to end a loop.',
  notFromFired:
    'Refused: a fired job, like all unattended work, cannot set jobs or reminders. It is already scheduled: do what it asks now.',
  remindWhom: (people: readonly Person[]): string =>
    `Several people are in this turn. Set "by" to the id of the one who asked: ${people.map(({ id }) => id).join(', ')}.`,
  notInChat: (whom: string): string =>
    `Not set: "${whom}" is nobody who can be reminded in this chat. They must have written here, and not be banned. Give their id, handle or whole name, or tell the asker.`,
  severalCalled: (whom: string, people: readonly Person[]): string =>
    `Not set: several people here are called "${whom}". Set "for" to one of ${people
      .slice(0, 10)
      .map(({ id }) => id)
      .join(', ')}, or ask which.`,

  atOrCron: 'Give either at, like "in 20m", or cron, like "0 9 * * 1-5", and not both.',
  atIsOnce: 'at runs once. To repeat, give cron instead, like "0 9 * * *" for 09:00 each day.',
  fields: (count: number): string => `it has ${count} ${count === 1 ? 'field' : 'fields'}`,
  badCron: (given: string, problem: string): string =>
    `"${given}" is not a cron expression that can run (${problem}). Give five fields: minute, hour, day of month, month, day of week. "0 9 * * 1-5" is 09:00 on weekdays.`,
  badZone: (given: string): string =>
    `"${given}" is not a time zone. Give a name like Asia/Shanghai or America/New_York.`,
  badTime: (field: 'at' | 'until', given: string, now: number, zone: string): string =>
    `${field}: "${given}" cannot be read as a time, or is over 100 years away. ${examples(field, now, zone)}`,
  past: (field: 'at' | 'until', time: number, now: number, zone: string): string =>
    `${field}: ${localTime(time, zone)} has passed. ${examples(field, now, zone)}`,
  needsUntil: (days: number): string =>
    `This would run fewer than twice in the ${days} days that a job lasts by default. Give until: a date, or "never". For a single run, give recurring: false.`,
  endsTooSoon: (first: number, zone: string): string =>
    `It would end before its first run, ${zonedTime(first, zone)}. Give a later until, or "never".`,
};
