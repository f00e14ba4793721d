import { isLocal, type Person } from '../chat.ts';
import type { Setting } from '../config/settings/setting.ts';
import type { SettingValues } from '../config/settings/settings.ts';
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
  help: { en: 'The model, as provider/model', zh: '模型，写作 提供方/模型' },
  expand: (value, { unalias }) => unalias(value),
  check: (value, { models }) => models.check(value),
  verify: (value, models) => models.verify(value, { tools: true }),
};

export const fallbackModels: Setting<readonly string[]> = {
  key: 'fallbackModels',
  type: list,
  default: [],
  appliesTo: 'all',
  help: { en: 'Models to try when that one fails', zh: '主模型失败时依次尝试的模型' },
  expand: (values, { unalias }) => values.map(unalias),
  check(values, { models }) {
    for (const value of values) models.check(value);
  },
  verify: (values, models) => Promise.all(values.map((value) => models.verify(value, { tools: true }))),
};

export const effort: Setting<Effort | ''> = {
  key: 'effort',
  type: choice(...efforts, ''),
  default: '',
  appliesTo: 'all',
  level: 1,
  fixedAtCreation: true,
  help: { en: 'How hard the model thinks', zh: '模型的思考力度' },
  unset: { en: "the provider's default", zh: '提供方的默认值' },
};

export const contextTokens: Setting<number> = {
  key: 'contextTokens',
  type: number({ min: 4000, whole: true }),
  default: 128_000,
  defaultIs: "the model's own, or 128000 if that is unknown",
  learned: (get, models) => models.factsOf(get(model)).contextTokens,
  appliesTo: 'all',
  // It describes the model, which a subtask keeps.
  fixedAtCreation: true,
  help: {
    en: "The model's context size in tokens; history is summarised as it fills",
    zh: '模型的上下文长度（token 数），快满时会总结历史',
  },
};

export const maxSteps: Setting<number> = {
  key: 'maxSteps',
  type: number({ min: 1, whole: true }),
  default: 50,
  appliesTo: 'all',
  fixedAtCreation: true,
  help: { en: 'Model calls in one turn, at most', zh: '一轮中最多调用模型的次数' },
};

export const language: Setting<Language> = {
  key: 'language',
  type: choice(...languages),
  default: 'en',
  defaultIs: "that of the person's app where the platform tells it, or else en",
  appliesTo: 'all',
  level: 1,
  help: { en: "The language of Errand's own texts", zh: 'Errand 自身文字所用的语言' },
};

/** The language of a text for this person: the one that was set, or else that of their app. */
export function languageFor(settings: SettingValues, person: Person | undefined): Language {
  return (settings.sourceOf(language) === 'default' && person?.language) || settings.get(language);
}

export const timezone: Setting<string> = {
  key: 'timezone',
  type: zone,
  default: '',
  appliesTo: 'all',
  level: 1,
  help: { en: 'The time zone of this chat', zh: '本聊天的时区' },
  leavesOut: {
    en: 'Reminders and timers that are already set keep their zone.',
    zh: '已设定的提醒和定时任务仍用原来的时区。',
  },
  unset: { en: "the machine's", zh: '与本机相同' },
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
