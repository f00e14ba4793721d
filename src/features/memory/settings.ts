import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import { memoryTexts as texts } from './texts.ts';

export const contextMessages: Setting<number> = {
  key: 'trigger.context',
  type: number({ min: 0, max: 500, whole: true }),
  default: 20,
  appliesTo: 'groups',
  help: texts.context,
};

export const keepDays: Setting<number> = {
  key: 'history.keepDays',
  type: number({ min: 0, max: 36_500 }),
  default: 30,
  appliesTo: 'groups',
  help: texts.keepDays,
};
