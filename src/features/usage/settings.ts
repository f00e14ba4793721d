import type { Setting } from '../../config/settings/setting.ts';
import { number } from '../../config/settings/value-types.ts';
import { usageTexts as texts } from './texts.ts';

export const turnsPerMinute: Setting<number> = {
  key: 'limits.turnsPerMinute',
  type: number({ min: 0, whole: true }),
  default: 20,
  appliesTo: 'chats',
  help: texts.turnsPerMinute,
};

export const commandsPerMinute: Setting<number> = {
  key: 'limits.commandsPerMinute',
  type: number({ min: 0, whole: true }),
  default: 30,
  appliesTo: 'chats',
  help: texts.commandsPerMinute,
};

export const tokensPerDay: Setting<number> = {
  key: 'limits.tokensPerDay',
  type: number({ min: 0, whole: true }),
  default: 5_000_000,
  appliesTo: 'chats',
  help: texts.tokensPerDay,
};
