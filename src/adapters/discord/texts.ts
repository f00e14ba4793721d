import type { Text } from '../../util/text.ts';

export const discordTexts = {
  contentIntentOff: {
    en: 'Discord shows me only DMs and messages that mention me, so I cannot follow a channel or hear my name. To change that, turn on Message Content Intent under Bot at https://discord.com/developers/applications and send /reload.',
    zh: 'Discord 只让我看到私信和提及我的消息，所以我无法了解频道里的对话，也听不到别人叫我的名字。请在 https://discord.com/developers/applications 的 Bot 页面开启 Message Content Intent，然后发送 /reload。',
  },
  received: { en: 'Received.', zh: '已收到。' },
  delayed: {
    en: 'I cannot save this right now. I will keep trying, so there is no need to repeat it.',
    zh: '暂时无法保存。我会继续尝试，无需重复操作。',
  },
  notReceived: {
    en: 'I could not take this. Please try again in a moment.',
    zh: '未能处理，请稍后再试。',
  },
} satisfies Record<string, Text>;
