import type { Setting } from '../../config/settings/setting.ts';
import { list } from '../../config/settings/value-types.ts';
import { contextTexts as texts } from './texts.ts';

export const enabledTools: Setting<readonly string[]> = {
  key: 'tools',
  type: list,
  default: ['*'],
  appliesTo: 'all',
  help: texts.tools,
};
