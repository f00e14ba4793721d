import type { Text } from '../../util/text.ts';

export const valueTexts = {
  toggle: { en: 'on or off', zh: 'on 或 off' },
  text: { en: 'text ("" for none)', zh: '文字（"" 表示没有）' },
  list: { en: 'a comma list ([] for none)', zh: '逗号分隔的列表（[] 表示没有）' },
  zone: { en: 'a time zone such as Europe/Paris', zh: '时区，例如 Asia/Shanghai' },
  choice: (choices: readonly string[]): Text => ({
    en: `one of ${choices.join(', ')}`,
    zh: `以下之一：${choices.join('、')}`,
  }),
  number: (whole: boolean, min?: number, max?: number): Text => {
    const range = min === undefined ? '' : max === undefined ? ` ≥ ${min}` : ` ${min}..${max}`;
    return { en: `a ${whole ? 'whole ' : ''}number${range}`, zh: `${whole ? '整数' : '数字'}${range}` };
  },
  wrong: (key: string, expects: Text, given: string): Text => ({
    en: `${key} takes ${expects.en}, not ${given}.`,
    zh: `${key} 的值应为${expects.zh}，不能是 ${given}。`,
  }),
} satisfies Record<string, Text | ((...args: never[]) => Text)>;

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
