import { availableParallelism } from 'node:os';
import type { Setting } from '../settings/setting.ts';
import { number, toggle } from '../settings/value-types.ts';
import { workflowSettingTexts as texts } from '../texts/workflows.ts';

export const always: Setting<boolean> = {
  key: 'workflow.always',
  type: toggle,
  default: false,
  appliesTo: 'chats',
  help: texts.always,
};

export const maxRunning: Setting<number> = {
  key: 'workflow.maxRunning',
  type: number({ min: 1, max: 16, whole: true }),
  default: Math.min(16, Math.max(2, availableParallelism() - 2)),
  defaultIs: 'CPUs minus 2, held to 2..16',
  appliesTo: 'all',
  help: texts.maxRunning,
};

export const keepDays: Setting<number> = {
  key: 'workflow.keepDays',
  type: number({ min: 0 }),
  default: 7,
  appliesTo: 'all',
  help: texts.keepDays,
};

export const workflowSettings: readonly Setting[] = [always, maxRunning, keepDays];
