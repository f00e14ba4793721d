import type { Setting } from '../settings/setting.ts';
import { text } from '../settings/value-types.ts';
import { mediaSettingTexts as texts } from '../texts/media.ts';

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
