// How a schedule is described, in chats, to the model and in the console.

import type { Scope } from '../session/scope.ts';
import { oneLine } from '../util/strings.ts';
import { compose, type Text } from '../util/text.ts';
import { dayMs, hourMs, minuteMs, shownTime } from '../util/time.ts';
import { nextRun, type Rule, type Schedule, type Source } from './records.ts';

export const toolGroup = {
  name: 'schedule',
  summary: ({ session }: Scope): string =>
    session.parentId
      ? 'timed jobs'
      : 'list, edit, run, delete, watch {url or command, every, prompt?}, hook_create {prompt}',
};

export const zonedTime = (time: number, zone: string): Text =>
  compose((language) => `${shownTime(time, zone)[language]} (${zone})`);

const kinds: Record<Schedule['kind'], Text> = {
  job: { en: 'job', zh: '定时任务' },
  loop: { en: 'loop', zh: '循环' },
  reminder: { en: 'reminder', zh: '提醒' },
  watch: { en: 'watch', zh: '监视' },
  hook: { en: 'hook', zh: '网络钩子' },
};

const units: readonly [number, Text][] = [
  [dayMs, { en: 'd', zh: '天' }],
  [hourMs, { en: 'h', zh: '小时' }],
  [minuteMs, { en: 'min', zh: '分钟' }],
];

function repeats(rule: Rule): Text {
  if (rule.type === 'once') return { en: 'once', zh: '一次' };
  if (rule.type === 'called') return { en: 'on each request', zh: '收到请求时' };
  if (rule.type === 'paced') return { en: 'self-paced', zh: '自定节奏' };
  if (rule.type === 'cron') return { en: `cron ${rule.cron}`, zh: `cron ${rule.cron}` };
  const [ms, unit] = units.find(([size]) => rule.everyMs % size === 0) ?? [1000, { en: 's', zh: '秒' }];
  return { en: `every ${rule.everyMs / ms} ${unit.en}`, zh: `每 ${rule.everyMs / ms} ${unit.zh}` };
}

function ends({ rule, endsAt, zone }: Schedule): Text | undefined {
  if (endsAt === undefined) return rule.type === 'once' ? undefined : { en: 'never ends', zh: '永不结束' };
  return { en: `ends ${shownTime(endsAt, zone).en}`, zh: `${shownTime(endsAt, zone).zh} 结束` };
}

function timing(schedule: Schedule): Text {
  const { rule, zone, paused, to } = schedule;
  const time = nextRun(schedule);
  const next = time && { en: `next ${shownTime(time, zone).en}`, zh: `下次 ${shownTime(time, zone).zh}` };
  const parts = [
    repeats(rule),
    paused && { en: 'paused', zh: '已暂停' },
    next,
    ends(schedule),
    to && { en: `posts in ${oneLine(to.name)}`, zh: `发到 ${oneLine(to.name)}` },
  ].flatMap((part) => part || []);
  return compose(
    (language) => `${parts.map((part) => part[language]).join(language === 'zh' ? '，' : ', ')} (${zone})`,
  );
}

export const nameOfSource = (source: Source): string => ('url' in source ? source.url : source.command);

/** What it is about: its text, after the source that it watches. */
export const subjectOf = ({ source, text }: Schedule): string =>
  [source && nameOfSource(source), text].filter(Boolean).join(' → ');

/** For a message that nobody asked for, which the whole chat reads. */
export const publicSubjectOf = (schedule: Schedule): string =>
  schedule.origin?.private ? '…' : oneLine(subjectOf(schedule));

function ended(schedule: Schedule): Text {
  const { id, kind } = schedule;
  const subject = publicSubjectOf(schedule);
  return {
    en: `The ${kinds[kind].en} ${id} has ended: ${subject}${kind === 'job' ? '\nTo keep it going, ask for it again.' : ''}`,
    zh: `${kinds[kind].zh} ${id} 已结束：${subject}${kind === 'job' ? '\n如需继续，请重新设置。' : ''}`,
  };
}

export const scheduleTexts = {
  timing,
  ended,
  line: (schedule: Schedule): Text =>
    compose((language) => {
      const { id, kind, person, target } = schedule;
      const people = [person, target].flatMap((each) => (each ? oneLine(each.name) : [])).join(' → ');
      return `${id} · ${kinds[kind][language]} · ${people}: ${oneLine(subjectOf(schedule), 100)}\n  ${timing(schedule)[language]}`;
    }),
  deleted: (schedule: Schedule): Text => ({
    en: `Deleted the ${kinds[schedule.kind].en} ${schedule.id}: ${oneLine(subjectOf(schedule))}`,
    zh: `已删除${kinds[schedule.kind].zh} ${schedule.id}：${oneLine(subjectOf(schedule))}`,
  }),
};
