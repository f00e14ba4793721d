import type { Setting } from '../settings/setting.ts';
import { list, number } from '../settings/value-types.ts';
import { contextTexts as texts } from '../texts/context.ts';

export const enabledTools: Setting<readonly string[]> = {
  key: 'tools',
  type: list,
  default: ['*'],
  appliesTo: 'all',
  help: texts.tools,
};

export const contextTokens: Setting<number> = {
  key: 'contextTokens',
  type: number({ min: 4000, whole: true }),
  default: 128_000,
  appliesTo: 'all',
  help: texts.contextTokens,
};
