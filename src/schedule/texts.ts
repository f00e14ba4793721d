import { oneLine } from '../util/strings.ts';
import { compose, lines, type Text } from '../util/text.ts';
import { dayMs, hourMs, localTime, minuteMs } from '../util/time.ts';
import { nextRun, type Rule, type Schedule } from './records.ts';

export const zonedTime = (time: number, zone: string): string => `${localTime(time, zone)} (${zone})`;

const kinds: Record<Schedule['kind'], Text> = {
  job: { en: 'job', zh: '定时任务' },
  loop: { en: 'loop', zh: '循环' },
  reminder: { en: 'reminder', zh: '提醒' },
};

const units: readonly [number, Text][] = [
  [dayMs, { en: 'd', zh: '天' }],
  [hourMs, { en: 'h', zh: '小时' }],
  [minuteMs, { en: 'min', zh: '分钟' }],
];

function repeats(rule: Rule): Text {
  if (rule.type === 'once') return { en: 'once', zh: '一次' };
  if (rule.type === 'paced') return { en: 'self-paced', zh: '自定节奏' };
  if (rule.type === 'cron') return { en: `cron ${rule.cron}`, zh: `cron ${rule.cron}` };
  const [ms, unit] = units.find(([size]) => rule.everyMs % size === 0) ?? [1000, { en: 's', zh: '秒' }];
  return { en: `every ${rule.everyMs / ms} ${unit.en}`, zh: `每 ${rule.everyMs / ms} ${unit.zh}` };
}

function ends({ rule, endsAt, zone }: Schedule): Text | undefined {
  if (endsAt === undefined) return rule.type === 'once' ? undefined : { en: 'never ends', zh: '永不结束' };
  return { en: `ends ${localTime(endsAt, zone)}`, zh: `${localTime(endsAt, zone)} 结束` };
}

function timing(schedule: Schedule): Text {
  const { rule, zone } = schedule;
  const time = nextRun(schedule);
  const next = time && { en: `next ${localTime(time, zone)}`, zh: `下次 ${localTime(time, zone)}` };
  const parts = [repeats(rule), next, ends(schedule)].flatMap((part) => part || []);
  return compose(
    (language) => `${parts.map((part) => part[language]).join(language === 'zh' ? '，' : ', ')} (${zone})`,
  );
}

export const scheduleTexts = {
  cronHelp: { en: 'See and delete reminders, jobs and loops', zh: '查看和删除提醒、定时任务和循环' },
  loopHelp: { en: 'Repeat a prompt for up to 7 days', zh: '重复执行一段提示，最长 7 天' },
  loopUsage: {
    en: 'Use it like this: /loop 10m check the build\nWithout the interval I set the pace. /loop stop ends your loops.',
    zh: '用法：/loop 10m 检查构建\n不写间隔则由我自定节奏。/loop stop 结束你的循环。',
  },
  howToCreate: {
    en: 'To set one, just ask me: "remind me at 18:00 to call Sam".',
    zh: '想添加的话直接告诉我，比如“18:00 提醒我给小王打电话”。',
  },
  howToDelete: { en: 'To delete one: /cron delete ID', zh: '删除：/cron delete ID' },
  none: { en: 'Nothing is scheduled for you here.', zh: '这里没有你的定时安排。' },
  noLoops: {
    en: 'You have no loop here. /cron lists what is scheduled.',
    zh: '你在这里没有循环。用 /cron 查看定时安排。',
  },
  onceAMinute: { en: 'A loop runs at most once a minute.', zh: '循环最多每分钟运行一次。' },
  cardOnce: { en: 'It runs once, with nobody there to ask.', zh: '它只运行一次，运行时无人值守。' },

  timing,
  line: (schedule: Schedule): Text =>
    compose((language) => {
      const { id, kind, person, target, text } = schedule;
      const people = [person, target].flatMap((each) => (each ? oneLine(each.name) : [])).join(' → ');
      return `${id} · ${kinds[kind][language]} · ${people}: ${oneLine(text, 100)}\n  ${timing(schedule)[language]}`;
    }),
  cardEnds: (endsAt: number | undefined, zone: string): Text =>
    endsAt === undefined
      ? { en: 'It never ends: it repeats until someone deletes it.', zh: '它永不结束：会一直重复，直到被删除。' }
      : {
          en: `It repeats, and ends ${zonedTime(endsAt, zone)}.`,
          zh: `它会重复运行，于 ${zonedTime(endsAt, zone)} 结束。`,
        },
  loopStarted: (loop: Schedule): Text => ({
    en: `Loop ${loop.id} starts now: ${timing({ ...loop, nextAt: undefined }).en}. /loop stop ends it.`,
    zh: `循环 ${loop.id} 现在开始：${timing({ ...loop, nextAt: undefined }).zh}。用 /loop stop 结束。`,
  }),
  reminder: ({ text, zone, person, target }: Schedule, missedAt: number | undefined): Text =>
    lines(
      `⏰ ${text}`,
      target && { en: `(From ${oneLine(person.name)}.)`, zh: `（来自 ${oneLine(person.name)}。）` },
      missedAt !== undefined && {
        en: `(Late: this was due ${localTime(missedAt, zone)}.)`,
        zh: `（已延迟：原定于 ${localTime(missedAt, zone)}。）`,
      },
    ),
  ended: ({ id, kind, text }: Schedule): Text => ({
    en: `The ${kinds[kind].en} ${id} has ended: ${oneLine(text)}${kind === 'job' ? '\nTo keep it going, ask for it again.' : ''}`,
    zh: `${kinds[kind].zh} ${id} 已结束：${oneLine(text)}${kind === 'job' ? '\n如需继续，请重新设置。' : ''}`,
  }),
  deleted: ({ id, kind, text }: Schedule): Text => ({
    en: `Deleted the ${kinds[kind].en} ${id}: ${oneLine(text)}`,
    zh: `已删除${kinds[kind].zh} ${id}：${oneLine(text)}`,
  }),

  noSuch: (id: string): Text => ({
    en: `There is no schedule "${id}" here. /cron lists their ids.`,
    zh: `这里没有“${id}”这项定时安排。用 /cron 查看 ID。`,
  }),
  tooManyJobs: (limit: number): Text => ({
    en: `There are already ${limit} jobs and loops here, which is the limit. Delete one first; /cron lists them.`,
    zh: `这里已有 ${limit} 个定时任务和循环，达到上限。请先删除一个；用 /cron 查看。`,
  }),
  tooManyReminders: (limit: number): Text => ({
    en: `The asker already has ${limit} reminders pending here, which is the limit. Delete one first; /cron lists them.`,
    zh: `请求者在这里已有 ${limit} 个待发提醒，达到上限。请先删除一个；用 /cron 查看。`,
  }),
  tooLong: (limit: number): Text => ({
    en: `A loop's prompt can have at most ${limit} characters. Shorten it, or put the details in a file.`,
    zh: `循环的提示最多 ${limit} 个字符。请缩短，或把细节放进文件。`,
  }),
  intervalTooLong: (days: number): Text => ({
    en: `A loop lasts ${days} days, so its interval must be shorter. For something rarer, ask me for a scheduled job.`,
    zh: `循环只持续 ${days} 天，间隔必须更短。更低的频率请让我创建定时任务。`,
  }),
};
