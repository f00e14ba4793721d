import type { Text } from '../../util/text.ts';

export function privacyModeAdvice(username: string): Text {
  return {
    en:
      `Privacy mode is on, so in groups Telegram hides mentions from @${username}: it gets only commands and ` +
      'replies to its messages. Send /setprivacy to @BotFather, choose Disable, then remove the bot from each group ' +
      'and add it again. Making it a group admin works too.',
    zh:
      `隐私模式已开启，群里提到 @${username} 的消息不会送达：它只能收到命令和对它的回复。` +
      '请向 @BotFather 发送 /setprivacy 并选择 Disable，再把机器人移出各个群后重新添加。也可以把它设为群管理员。',
  };
}
