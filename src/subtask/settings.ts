import type { Setting } from '../config/settings/setting.ts';
import type { SettingValues } from '../config/settings/settings.ts';
import { leftOut } from '../config/settings/texts.ts';
import { number, text, toggle } from '../config/settings/value-types.ts';
import { defineAction } from '../session/actions.ts';
import { hourMs } from '../util/time.ts';
import { subtaskSettingTexts as texts } from './texts.ts';

function declare<Value extends number | boolean | string>(
  name: Exclude<keyof typeof texts, 'sameModel' | 'sameQueue'>,
  type: Setting<Value>['type'],
  fallback: Value,
  leavesOut?: Setting['leavesOut'],
): Setting<Value> {
  return { key: `subtask.${name}`, type, default: fallback, appliesTo: 'all', help: texts[name], leavesOut };
}

/** Has an idle subtask judge its deadline again. */
export const expiryDue = defineAction('subtask.expire');

const count = number({ min: 0, whole: true });

export const enabled: Setting<boolean> = {
  ...declare('enabled', toggle, true, leftOut.running),
  booleanInConfig: true,
};
export const maxDepth = declare('maxDepth', count, 3, leftOut.running);
export const maxBackground = declare('maxBackground', count, 20, leftOut.running);
export const maxPerTree = declare('maxPerTree', count, 100, leftOut.running);
export const maxWaitMs = declare('maxWaitMs', number({}), 300_000, leftOut.waits);
export const gatherMs = declare('gatherMs', count, 2000, leftOut.waits);
export const idleDeleteHours: Setting<number> = {
  ...declare('idleDeleteHours', number({ min: 0 }), 24),
  changed: ({ id, kind }) => (kind === 'subtask' ? expiryDue.post(id) : []),
};
export const progressLabels = declare('progressLabels', toggle, true);
export const queue: Setting<string> = { ...declare('queue', text, '', leftOut.existing), unset: texts.sameQueue };
export const subtaskModel: Setting<string> = {
  ...declare('model', text, '', leftOut.existing),
  level: 1,
  unset: texts.sameModel,
  expand: (value, { unalias }) => unalias(value),
  check(value, { models }) {
    if (value) models.check(value);
  },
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
