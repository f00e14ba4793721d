import type { Text } from '../../util/text.ts';

/** Notes on what a change of a setting does not affect. */
export const leftOut = {
  waits: { en: 'A wait that has already begun keeps its deadline.', zh: '已经开始的等待仍按原来的期限结束。' },
  running: { en: 'Subtasks that are already running go on.', zh: '正在运行的子任务会继续。' },
  existing: { en: 'Subtasks that already exist keep theirs.', zh: '已有的子任务保持不变。' },
} satisfies Record<string, Text>;
