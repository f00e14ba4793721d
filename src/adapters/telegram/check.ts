import type { UserFromGetMe } from 'grammy/types';
import type { TelegramConfig } from '../../config/config.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { createApi, troubleOf } from './client.ts';
import { privacyModeAdvice } from './texts.ts';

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
