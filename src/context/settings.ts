import type { Setting } from '../settings/setting.ts';
import { list } from '../settings/value-types.ts';
import { contextTexts as texts } from '../texts/context.ts';

export const enabledTools: Setting<readonly string[]> = {
  key: 'tools',
  type: list,
  default: ['*'],
  appliesTo: 'all',
  help: texts.tools,
};
