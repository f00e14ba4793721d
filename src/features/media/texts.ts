import { compose, type Text } from '../../util/text.ts';

export const mediaSettingTexts = {
  vision: { en: 'The model that describes images to one that cannot see', zh: '为看不了图片的模型描述图片的模型' },
  ownEyes: { en: "images go to the chat's model", zh: '图片直接交给本聊天的模型' },
  transcription: { en: 'The model that writes down voice messages', zh: '把语音消息转成文字的模型' },
  noEars: { en: 'voice messages are not understood', zh: '不识别语音消息' },
  personQuota: {
    en: "Megabytes of one member's attachments that are kept, in all chats together. 0 is no limit",
    zh: '每位成员在所有聊天中合计可保存的附件大小（MB）。0 表示不限',
  },
  chatQuota: {
    en: "Megabytes of a chat's attachments past which members can add none. 0 is no limit",
    zh: '一个聊天的附件超过此大小（MB）后，成员不能再添加。0 表示不限',
  },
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
  personFull: (megabytes: number, days: number): Text => ({
    en: `Your files would take more than ${megabytes} MB. Each is freed after ${days} days, or by /clear in its chat. The owner can raise attachments.personMB.`,
    zh: `你的文件合计将超过 ${megabytes} MB。文件会在 ${days} 天后释放，也可以在所在聊天用 /clear 释放。主人可以调高 attachments.personMB。`,
  }),
  chatFull: (megabytes: number, days: number): Text => ({
    en: `This chat's files would take more than ${megabytes} MB. Each is freed after ${days} days, or by /clear. The owner can raise attachments.chatMB.`,
    zh: `本聊天的文件合计将超过 ${megabytes} MB。文件会在 ${days} 天后释放，也可以用 /clear 释放。主人可以调高 attachments.chatMB。`,
  }),
  diskFull: {
    en: "There is no room for it on Errand's disk. The owner has to free some.",
    zh: 'Errand 的磁盘已没有空间存放它，需要主人清理。',
  },
  notDownloaded: { en: 'The download failed or took too long. Send it again.', zh: '下载失败或超时，请重新发送。' },
  cannotHear: {
    en: 'Write it instead, or have the owner set transcription.model.',
    zh: '请改用文字，或请主人设置 transcription.model。',
  },
  failed: { en: 'Something went wrong with it, and the log says what.', zh: '处理时出了问题，详情见日志。' },
};
