import type { Setting } from '../../config/settings/setting.ts';
import { helperModel } from '../documents/settings.ts';

export const transcriptionModel: Setting<string> = {
  ...helperModel,
  key: 'transcription.model',
  help: { en: 'The model that writes down voice messages', zh: '把语音消息转成文字的模型' },
  unset: { en: 'voice messages are not understood', zh: '不识别语音消息' },
};
