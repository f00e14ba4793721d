import type { Setting } from '../../config/settings/setting.ts';
import { text } from '../../config/settings/value-types.ts';

/** What the settings share that name a model for one kind of media. */
export const helperModel: Omit<Setting<string>, 'key' | 'help'> = {
  type: text,
  default: '',
  appliesTo: 'chats',
  expand: (value, { unalias }) => unalias(value),
  check: (value, { models }) => void (value && models.check(value)),
};

export const visionModel: Setting<string> = {
  ...helperModel,
  key: 'vision.model',
  verify: async (value, models) => value && models.verify(value),
  help: { en: 'The model that describes images to one that cannot see', zh: '为看不了图片的模型描述图片的模型' },
  unset: { en: "images go to the chat's model", zh: '图片直接交给本聊天的模型' },
};
