import { oneLine } from '../base/strings.ts';
import type { Text } from './text.ts';

export const subtaskSettingTexts = {
  enabled: { en: 'Whether the model has the subtask tools', zh: '模型是否可以使用子任务工具' },
  model: { en: 'The model for new subtasks', zh: '新建子任务使用的模型' },
  sameModel: { en: 'the same as this session', zh: '与当前会话相同' },
  maxDepth: { en: 'How deep subtasks may nest; 1 forbids nesting', zh: '子任务最多嵌套几层；1 表示不能嵌套' },
  maxBackground: { en: 'How many subtasks one parent may have running', zh: '一个会话最多同时运行多少个子任务' },
  maxPerTree: {
    en: 'How many subtasks a chat may have running, at all depths',
    zh: '一个聊天各层合计最多同时运行多少个子任务',
  },
  maxWaitMs: {
    en: 'The longest wait for subtasks or a job, in milliseconds; 0 is the default, and less is no wait',
    zh: '等待子任务或后台命令的最长毫秒数；0 为默认值，负数表示不等待',
  },
  gatherMs: {
    en: 'Milliseconds that a result waits for those of its siblings',
    zh: '一个结果等待其他子任务结果的毫秒数',
  },
  idleDeleteHours: { en: 'Hours after which an idle subtask is deleted', zh: '子任务空闲多少小时后删除' },
  progressLabels: {
    en: 'Whether the model is asked every 30 s for a few words on each busy subtask',
    zh: '是否每 30 秒请模型用几个词概括每个忙碌子任务的进展',
  },
  queue: { en: 'The worker queue that runs new subtasks', zh: '运行新建子任务的工作队列' },
  sameQueue: { en: "the parent's", zh: '与上级相同' },
} satisfies Record<string, Text>;

export const subtaskTexts = {
  finishedUnsaid: (name: string, id: string): Text => ({
    en: `The subtask ${name} has finished. Read its result with /task ${id}`,
    zh: `子任务 ${name} 已结束。用 /task ${id} 查看结果。`,
  }),
  noSuchSubtask: (id: string): Text => ({
    en: `${oneLine(id)}: no such subtask.`,
    zh: `${oneLine(id)}：没有这个子任务。`,
  }),
  full: (key: string, limit: number): Text => ({
    en: `At most ${limit} subtasks may run at once (${key}). Wait for one to end, or stop one.`,
    zh: `最多同时运行 ${limit} 个子任务（${key}）。请等待其中一个结束，或停止一个。`,
  }),
  belongsToWorkflow: {
    en: 'That subtask belongs to a workflow, and takes no follow-ups.',
    zh: '这个子任务属于一个工作流，不能追加消息。',
  },
};
