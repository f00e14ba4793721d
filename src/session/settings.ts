import { isLocal } from '../chat.ts';
import type { Setting } from '../config/settings/setting.ts';
import { leftOut, sessionSettingTexts as texts } from '../config/settings/texts.ts';
import { choice, list, number, text, zone } from '../config/settings/value-types.ts';
import { builtInModel, type Effort, efforts } from '../model/model.ts';
import { type Language, languages } from '../util/text.ts';

export const model: Setting<string> = {
  key: 'model',
  type: text,
  default: '',
  // The demo never answers on a real platform unless it is chosen by name.
  defaultAt: ({ platform }) => (isLocal(platform) ? builtInModel : undefined),
  appliesTo: 'all',
  level: 1,
  fixedAtCreation: true,
  help: texts.model,
  expand: (value, { unalias }) => unalias(value),
  check: (value, { models }) => models.check(value),
};

export const fallbackModels: Setting<readonly string[]> = {
  key: 'fallbackModels',
  type: list,
  default: [],
  appliesTo: 'all',
  help: texts.fallbackModels,
  expand: (values, { unalias }) => values.map(unalias),
  check(values, { models }) {
    for (const value of values) models.check(value);
  },
};

export const effort: Setting<Effort | ''> = {
  key: 'effort',
  type: choice(...efforts, ''),
  default: '',
  appliesTo: 'all',
  level: 1,
  fixedAtCreation: true,
  help: texts.effort,
  unset: texts.providerDefault,
};

export const contextTokens: Setting<number> = {
  key: 'contextTokens',
  type: number({ min: 4000, whole: true }),
  default: 128_000,
  appliesTo: 'all',
  // It describes the model, which a subtask keeps.
  fixedAtCreation: true,
  help: texts.contextTokens,
};

export const maxSteps: Setting<number> = {
  key: 'maxSteps',
  type: number({ min: 1, whole: true }),
  default: 50,
  appliesTo: 'all',
  fixedAtCreation: true,
  help: texts.maxSteps,
};

export const language: Setting<Language> = {
  key: 'language',
  type: choice(...languages),
  default: 'en',
  appliesTo: 'all',
  level: 1,
  help: texts.language,
};

export const timezone: Setting<string> = {
  key: 'timezone',
  type: zone,
  default: '',
  appliesTo: 'all',
  level: 1,
  help: texts.timezone,
  leavesOut: leftOut.schedules,
  unset: texts.machineZone,
};

export const sessionSettings: readonly Setting[] = [
  model,
  fallbackModels,
  effort,
  contextTokens,
  maxSteps,
  language,
  timezone,
];
