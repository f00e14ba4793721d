import type { Setting } from '../settings/setting.ts';
import { number } from '../settings/value-types.ts';
import { subtaskSettingTexts as texts } from '../texts/subtasks.ts';

export const idleDeleteHours: Setting<number> = {
  key: 'subtask.idleDeleteHours',
  type: number({ min: 0 }),
  default: 24,
  appliesTo: 'all',
  help: texts.idleDeleteHours,
};

export const gatherMs: Setting<number> = {
  key: 'subtask.gatherMs',
  type: number({ min: 0, whole: true }),
  default: 2000,
  appliesTo: 'all',
  help: texts.gatherMs,
};

export const subtaskSettings: readonly Setting[] = [idleDeleteHours, gatherMs];
