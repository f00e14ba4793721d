import type { Text } from './text.ts';

export const subtaskSettingTexts = {
  idleDeleteHours: { en: 'Hours after which an idle subtask is deleted', zh: '子任务空闲多少小时后删除' },
  gatherMs: { en: 'How long a result waits for those of its siblings', zh: '一个结果等待其他子任务结果的毫秒数' },
} satisfies Record<string, Text>;

export const subtaskTexts = {
  finishedUnsaid: (name: string, id: string): Text => ({
    en: `The subtask ${name} has finished. Read its result with /task ${id}`,
    zh: `子任务 ${name} 已结束。用 /task ${id} 查看结果。`,
  }),
};
