import { availableParallelism } from 'node:os';
import type { Setting } from '../../config/settings/setting.ts';
import { leftOut } from '../../config/settings/texts.ts';
import { number, toggle } from '../../config/settings/value-types.ts';
import { expiry, proceed } from './mail.ts';
import { workflowSettingTexts as texts } from './texts.ts';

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
  leavesOut: leftOut.running,
  changed: ({ id, kind }) => (kind === 'workflow' ? proceed.post(id, undefined) : []),
};

export const keepDays: Setting<number> = {
  key: 'workflow.keepDays',
  type: number({ min: 0 }),
  default: 7,
  appliesTo: 'all',
  help: texts.keepDays,
  changed: ({ id, kind }) => (kind === 'workflow' ? expiry.post(id) : []),
};

export const workflowSettings: readonly Setting[] = [always, maxRunning, keepDays];
