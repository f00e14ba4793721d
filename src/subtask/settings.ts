import type { Setting } from '../config/settings/setting.ts';
import type { SettingValues } from '../config/settings/settings.ts';
import { leftOut } from '../config/settings/texts.ts';
import { number, text, toggle } from '../config/settings/value-types.ts';
import { defineAction } from '../session/actions.ts';
import type { Text } from '../util/text.ts';
import { hourMs } from '../util/time.ts';

function declare<Value extends number | boolean | string>(
  name: string,
  help: Text,
  type: Setting<Value>['type'],
  fallback: Value,
  leavesOut?: Setting['leavesOut'],
): Setting<Value> {
  return { key: `subtask.${name}`, type, default: fallback, appliesTo: 'all', help, leavesOut };
}

/** Has an idle subtask judge its deadline again. */
export const expiryDue = defineAction('subtask.expire');

const count = number({ min: 0, whole: true });

export const enabled: Setting<boolean> = {
  ...declare(
    'enabled',
    { en: 'Whether the model has the subtask tools', zh: '模型是否可以使用子任务工具' },
    toggle,
    true,
    leftOut.running,
  ),
  booleanInConfig: true,
};
export const maxDepth = declare(
  'maxDepth',
  { en: 'How deep subtasks may nest; 1 forbids nesting', zh: '子任务最多嵌套几层；1 表示不能嵌套' },
  count,
  3,
  leftOut.running,
);
export const maxBackground = declare(
  'maxBackground',
  { en: 'How many subtasks one parent may have running', zh: '一个会话最多同时运行多少个子任务' },
  count,
  20,
  leftOut.running,
);
export const maxPerTree = declare(
  'maxPerTree',
  {
    en: 'How many subtasks a chat may have running, at all depths',
    zh: '一个聊天各层合计最多同时运行多少个子任务',
  },
  count,
  100,
  leftOut.running,
);
export const maxWaitMs = declare(
  'maxWaitMs',
  {
    en: 'The longest wait for subtasks or a job, in milliseconds; 0 is the default, and less is no wait',
    zh: '等待子任务或后台命令的最长毫秒数；0 为默认值，负数表示不等待',
  },
  number({}),
  300_000,
  leftOut.waits,
);
export const gatherMs = declare(
  'gatherMs',
  {
    en: 'Milliseconds that a result waits for those of its siblings',
    zh: '一个结果等待其他子任务结果的毫秒数',
  },
  count,
  2000,
  leftOut.waits,
);
export const idleDeleteHours: Setting<number> = {
  ...declare(
    'idleDeleteHours',
    { en: 'Hours after which an idle subtask is deleted', zh: '子任务空闲多少小时后删除' },
    number({ min: 0 }),
    24,
  ),
  changed: ({ id, kind }) => (kind === 'subtask' ? expiryDue.post(id) : []),
};
export const progressLabels = declare(
  'progressLabels',
  {
    en: 'Whether the model is asked every 30 s for a few words on each busy subtask',
    zh: '是否每 30 秒请模型用几个词概括每个忙碌子任务的进展',
  },
  toggle,
  true,
);
export const queue: Setting<string> = {
  ...declare(
    'queue',
    { en: 'The worker queue that runs new subtasks', zh: '运行新建子任务的工作队列' },
    text,
    '',
    leftOut.existing,
  ),
  unset: { en: "the parent's", zh: '与上级相同' },
};
export const subtaskModel: Setting<string> = {
  ...declare('model', { en: 'The model for new subtasks', zh: '新建子任务使用的模型' }, text, '', leftOut.existing),
  level: 1,
  unset: { en: 'the same as this session', zh: '与当前会话相同' },
  expand: (value, { unalias }) => unalias(value),
  check(value, { models }) {
    if (value) models.check(value);
  },
  verify: async (value, models) => value && models.verify(value, { tools: true }),
};

export const subtaskSettings: readonly Setting[] = [
  enabled,
  subtaskModel,
  maxDepth,
  maxBackground,
  maxPerTree,
  maxWaitMs,
  gatherMs,
  idleDeleteHours,
  progressLabels,
  queue,
];

export function longestWaitMs(settings: SettingValues): number {
  return Math.max(settings.get(maxWaitMs) || maxWaitMs.default, 0);
}

export const idleMs = (settings: SettingValues): number => settings.get(idleDeleteHours) * hourMs;
