// What the console says about dead letters.
import type { Text } from '../../util/text.ts';

export const deadLetterTexts = {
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
