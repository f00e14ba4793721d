import type { UserFromGetMe } from 'grammy/types';
import type { TelegramConfig } from '../../config/config.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { connectionFailureOf, createApi } from './client.ts';

interface TelegramCheck {
  /** Without the `@`. */
  username: string;
  /** How to turn privacy mode off, when it is on. */
  advice?: Text;
}

/** Tries the token, or throws a `UserError` that says what to fix. It does not poll, so a running bot is not disturbed. */
export async function checkTelegram(config: TelegramConfig): Promise<TelegramCheck> {
  try {
    const bot = await createApi(config, 10).getMe();
    return { username: bot.username, advice: privacyAdvice(bot) };
  } catch (error) {
    throw new UserError(connectionFailureOf(error).detail);
  }
}

export function privacyAdvice({ username, can_read_all_group_messages }: UserFromGetMe): Text | undefined {
  if (can_read_all_group_messages) return undefined;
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
