import type { UserFromGetMe } from 'grammy/types';
import { UserError } from '../../base/errors.ts';
import type { TelegramConfig } from '../../config/config.ts';
import { privacyModeAdvice } from '../../texts/telegram.ts';
import type { Text } from '../../texts/text.ts';
import { createApi, troubleOf } from './client.ts';

interface TelegramCheck {
  /** Without the `@`. */
  username: string;
  name: string;
  privacyMode: boolean;
  /** The cure, when privacy mode is on. */
  advice?: Text;
}

export function privacyAdvice(bot: UserFromGetMe): Text | undefined {
  return bot.can_read_all_group_messages ? undefined : privacyModeAdvice(bot.username);
}

/** Tries the token, or throws a `UserError` with the cure. It does not poll, so a running bot is not disturbed. */
export async function checkTelegram(config: TelegramConfig): Promise<TelegramCheck> {
  try {
    const bot = await createApi(config, 10).getMe();
    const advice = privacyAdvice(bot);
    return { username: bot.username, name: bot.first_name, privacyMode: advice !== undefined, advice };
  } catch (error) {
    throw new UserError(troubleOf(error).detail);
  }
}
