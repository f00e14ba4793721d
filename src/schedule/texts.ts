// How a schedule is described, in chats, to the model and in the console.

import { oneLine } from '../util/strings.ts';
import { compose, type Text } from '../util/text.ts';
import { dayMs, hourMs, localTime, minuteMs } from '../util/time.ts';
import { nextRun, type Rule, type Schedule } from './records.ts';

export const toolGroup = { name: 'schedule', summary: 'run a prompt later or regularly; list, delete reminders' };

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
  timing,
  line: (schedule: Schedule): Text =>
    compose((language) => {
      const { id, kind, person, target, text } = schedule;
      const people = [person, target].flatMap((each) => (each ? oneLine(each.name) : [])).join(' → ');
      return `${id} · ${kinds[kind][language]} · ${people}: ${oneLine(text, 100)}\n  ${timing(schedule)[language]}`;
    }),
  ended: ({ id, kind, text }: Schedule): Text => ({
    en: `The ${kinds[kind].en} ${id} has ended: ${oneLine(text)}${kind === 'job' ? '\nTo keep it going, ask for it again.' : ''}`,
    zh: `${kinds[kind].zh} ${id} 已结束：${oneLine(text)}${kind === 'job' ? '\n如需继续，请重新设置。' : ''}`,
  }),
  deleted: ({ id, kind, text }: Schedule): Text => ({
    en: `Deleted the ${kinds[kind].en} ${id}: ${oneLine(text)}`,
    zh: `已删除${kinds[kind].zh} ${id}：${oneLine(text)}`,
  }),
};
