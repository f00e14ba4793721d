import type { Text } from '../../util/text.ts';

/** What a change of a setting does not reach. */
export const leftOut = {
  schedules: {
    en: 'Reminders and timers that are already set keep their zone.',
    zh: '已设定的提醒和定时任务仍用原来的时区。',
  },
  cards: { en: 'Cards that are already open keep their deadline.', zh: '已发出的卡片仍按原来的期限过期。' },
  waits: { en: 'A wait that has already begun keeps its deadline.', zh: '已经开始的等待仍按原来的期限结束。' },
  jobs: {
    en: 'Commands and monitors that are already running go on as they are.',
    zh: '正在运行的命令和监视器不受影响。',
  },
  running: { en: 'Subtasks that are already running go on.', zh: '正在运行的子任务会继续。' },
  existing: { en: 'Subtasks that already exist keep theirs.', zh: '已有的子任务保持不变。' },
} satisfies Record<string, Text>;
