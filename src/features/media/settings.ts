import type { Setting } from '../../config/settings/setting.ts';
import { text } from '../../config/settings/value-types.ts';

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
  verify: async (value, models) => value && models.verify(value),
  help: { en: 'The model that describes images to one that cannot see', zh: '为看不了图片的模型描述图片的模型' },
  unset: { en: "images go to the chat's model", zh: '图片直接交给本聊天的模型' },
};

export const transcriptionModel: Setting<string> = {
  ...helperModel,
  key: 'transcription.model',
  help: { en: 'The model that writes down voice messages', zh: '把语音消息转成文字的模型' },
  unset: { en: 'voice messages are not understood', zh: '不识别语音消息' },
};
