import { inBoth, type Text } from '../../util/text.ts';

/** The kinds of background work. A plugin's own kind goes by its bare name. */
const workKinds: Readonly<Record<string, Text>> = {
  subtask: { en: 'subtask', zh: '子任务' },
  job: { en: 'job', zh: '后台命令' },
  run: { en: 'scheduled run', zh: '定时运行' },
  workflow: { en: 'workflow', zh: '工作流' },
  timer: { en: 'timer', zh: '定时任务' },
};

/** What the commands of every feature say alike. */
export const commandTexts = {
  usage: (line: string): Text => ({ en: `Use it like this: ${line}`, zh: `用法：${line}` }),
  workKind: (kind: string): Text => workKinds[kind] ?? inBoth(kind),
};
