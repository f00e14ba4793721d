import type { Text } from './text.ts';

export const deadLetterTexts = {
  pressNotTaken: {
    en: 'Something went wrong inside Errand, so that press did not count. The owner can see why under Health.',
    zh: 'Errand 内部出错，这次点击没有生效。主人可以在“运行状况”里查看原因。',
  },
  joinNotTaken: {
    en: 'Something went wrong inside Errand when you added me to a group. The owner can see why under Health.',
    zh: '你把我加入群组时 Errand 内部出错了。主人可以在“运行状况”里查看原因。',
  },
  mailGivenUp: (handler: string): Text => ({
    en: `I gave up on some work for this chat (${handler}), because what handles it is gone or keeps failing. The owner can see why, and retry it, under Health.`,
    zh: `我放弃了本聊天的一项工作（${handler}），因为处理它的功能已不存在或一直出错。主人可以在“运行状况”里查看原因并重试。`,
  }),
  dismissed: { en: 'Dismissed.', zh: '已移除。' },
  postedAgain: { en: 'It is being tried again.', zh: '正在重试。' },
  cannotRetry: {
    en: 'Too little of it was kept to try it again. Its sender has to repeat it.',
    zh: '保留的内容不足以重试，需要发送者重新发送。',
  },
};

export const deadLetterPageTexts = {
  title: { en: 'Dead letters', zh: '死信' },
  none: { en: 'Everything that arrived was handled.', zh: '收到的内容都已处理。' },
  dismiss: { en: 'Dismiss', zh: '移除' },
  kinds: {
    message: { en: 'Message', zh: '消息' },
    press: { en: 'Button press', zh: '按钮点击' },
    join: { en: 'Added to a group', zh: '被加入群组' },
    move: { en: 'Group moved', zh: '群组迁移' },
    unknown: { en: 'Unknown event', zh: '未知事件' },
    mail: { en: 'Background work', zh: '后台工作' },
  },
} satisfies Record<string, Text | Record<string, Text>>;
