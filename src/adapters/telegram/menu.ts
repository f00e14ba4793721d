import type { Api } from 'grammy';
import type { BotCommand } from 'grammy/types';
import { type Language, languages } from '../../util/text.ts';
import type { MenuCommand } from '../adapter.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import { apiSignal } from './client.ts';

const maxCommands = 100;
const descriptionLimit = 256;

/** Each person sees the menu in the language of their Telegram app, or else in English. */
export async function registerMenu(api: Api, commands: readonly MenuCommand[], signal: AbortSignal): Promise<void> {
  for (const language of languages) {
    const audience = { language_code: language === 'en' ? undefined : language };
    await api.setMyCommands(menuIn(language, commands), audience, apiSignal(signal));
  }
}

function menuIn(language: Language, commands: readonly MenuCommand[]): BotCommand[] {
  return commands
    .map(({ name, help }) => ({
      command: name.replaceAll('.', '_'),
      description: shortenByGraphemes(help[language] || name, descriptionLimit),
    }))
    .filter(({ command }) => /^[a-z0-9_]{1,32}$/.test(command))
    .slice(0, maxCommands);
}
