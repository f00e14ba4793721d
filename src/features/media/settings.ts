import type { Setting } from '../../config/settings/setting.ts';
import { number, text } from '../../config/settings/value-types.ts';
import { mediaSettingTexts as texts } from './texts.ts';

const helperModel = {
  type: text,
  default: '',
  appliesTo: 'chats',
  expand: (value, { unalias }) => unalias(value),
  check: (value, { models }) => void (value && models.check(value)),
} satisfies Partial<Setting<string>>;

export const visionModel: Setting<string> = {
  ...helperModel,
  key: 'vision.model',
  help: texts.vision,
  unset: texts.ownEyes,
};

export const transcriptionModel: Setting<string> = {
  ...helperModel,
  key: 'transcription.model',
  help: texts.transcription,
  unset: texts.noEars,
};

const quota = { type: number({ min: 0 }), appliesTo: 'chats' } satisfies Partial<Setting<number>>;

export const personQuota: Setting<number> = {
  ...quota,
  key: 'attachments.personMB',
  default: 100,
  help: texts.personQuota,
};

export const chatQuota: Setting<number> = { ...quota, key: 'attachments.chatMB', default: 500, help: texts.chatQuota };
