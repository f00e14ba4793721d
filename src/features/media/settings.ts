import type { Setting } from '../../config/settings/setting.ts';
import { text } from '../../config/settings/value-types.ts';
import { helperModel } from '../documents/settings.ts';

export const transcriptionModel: Setting<string> = {
  ...helperModel,
  key: 'transcription.model',
  help: { en: 'The model that writes down voice messages', zh: '把语音消息转成文字的模型' },
  unset: { en: 'voice messages are not understood', zh: '不识别语音消息' },
};

export const imageModel: Setting<string> = {
  ...helperModel,
  key: 'image.model',
  help: { en: 'The model that draws pictures', zh: '用来画图的模型' },
  unset: { en: 'the bot does not draw', zh: '不画图' },
};

export const speechModel: Setting<string> = {
  ...helperModel,
  key: 'speech.model',
  help: { en: 'The model that answers a voice message by voice', zh: '用语音回答语音消息的模型' },
  unset: { en: 'answers are only written', zh: '只用文字回答' },
};

export const speechVoice: Setting<string> = {
  key: 'speech.voice',
  type: text,
  default: '',
  appliesTo: 'chats',
  help: { en: "The provider's name for the voice of speech.model", zh: 'speech.model 所用音色在服务商处的名称' },
  unset: { en: 'alloy, or Kore at Google', zh: 'alloy，Google 则为 Kore' },
};
