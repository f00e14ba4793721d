import { compose, type Text } from './text.ts';

export const mediaSettingTexts = {
  vision: { en: 'The model that describes images to one that cannot see', zh: '为看不了图片的模型描述图片的模型' },
  ownEyes: { en: "images go to the chat's model", zh: '图片直接交给本聊天的模型' },
  transcription: { en: 'The model that writes down voice messages', zh: '把语音消息转成文字的模型' },
  noEars: { en: 'voice messages are not understood', zh: '不识别语音消息' },
} satisfies Record<string, Text>;

const kinds = {
  image: { en: 'the image', zh: '这张图片' },
  document: { en: 'the file', zh: '这个文件' },
  voice: { en: 'the voice message', zh: '这条语音' },
} satisfies Record<string, Text>;

export const mediaTexts = {
  unreadable: (kind: string): Text => ({
    en: `I cannot read that kind of message (${kind}). Send text, an image or a file.`,
    zh: `我读不了这类消息（${kind}）。请发送文字、图片或文件。`,
  }),
  notRead(kind: keyof typeof kinds, name: string | undefined, reason: Text): Text {
    const what = compose((language) => (name ? `“${name}”` : kinds[kind][language]));
    return { en: `I cannot read ${what.en}. ${reason.en}`, zh: `我读不了${what.zh}。${reason.zh}` };
  },
  tooLarge: (megabytes: number): Text => ({
    en: `It is larger than ${megabytes} MB. Send a smaller one, or a part of it.`,
    zh: `它超过了 ${megabytes} MB。请发送小一些的，或其中一部分。`,
  }),
  tooMany: (most: number): Text => ({
    en: `I take ${most} attachments from one message. Send the rest in another.`,
    zh: `每条消息我最多接收 ${most} 个附件，其余的请另发一条。`,
  }),
  notDownloaded: { en: 'The download failed or took too long. Send it again.', zh: '下载失败或超时，请重新发送。' },
  cannotHear: {
    en: 'Write it instead, or have the owner set transcription.model.',
    zh: '请改用文字，或请主人设置 transcription.model。',
  },
  failed: { en: 'Something went wrong with it, and the log says what.', zh: '处理时出了问题，详情见日志。' },
};
