// The page's language, and times and numbers as that language writes them.

import { inLanguage, type Language, languages, type Text } from '../../../util/text.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { Cell, remembered } from './cell.ts';

export const chosenLanguage = remembered('language', languages);
export const botLanguage = new Cell<Language>('en');
/** The names that Errand gave its own chats and people, by their ids. */
export const ownNames = new Cell<Readonly<Record<string, Text>>>({});

/** The bot's language may be English only because that is the default, so a Chinese browser takes precedence. */
export function language(): Language {
  return chosenLanguage.value ?? (navigator.language.startsWith('zh') ? 'zh' : botLanguage.value);
}

export const say = (text: Text | string): string => inLanguage(text, language());

/** The word for a name that the server gave. A plugin's own name is shown as it is. */
export function wordFor(words: Readonly<Record<string, Text>>, name: string | number): string {
  return say((Object.hasOwn(words, name) && words[name]) || String(name));
}

/** The browser's own region, where it speaks the page's language. */
const locale = (): string => (navigator.language.startsWith(language()) ? navigator.language : language());

export function showTime(time: number): string {
  const date = new Date(time);
  const today = new Date();
  return date.toLocaleString(locale(), {
    ...(date.getFullYear() !== today.getFullYear() && { year: 'numeric' }),
    ...(date.toDateString() !== today.toDateString() && { month: 'short', day: 'numeric' }),
    hour: '2-digit',
    minute: '2-digit',
    hourCycle: 'h23',
  });
}

export const showFullTime = (time: number): string => new Date(time).toLocaleString(locale());

export const showDay = (day: string): string =>
  new Date(day).toLocaleDateString(locale(), { month: 'short', day: 'numeric', timeZone: 'UTC' });

export const showCount = (count: number): string =>
  count.toLocaleString(locale(), { notation: 'compact', maximumFractionDigits: 1 });

export const showShare = (share: number): string => share.toLocaleString(locale(), { style: 'percent' });

/** The two largest units, as in `3m 20s`. */
export function showDuration(ms: number): string {
  const { days, hours, minutes, seconds } = texts.units;
  const whole = Math.max(0, Math.round(ms / 1000));
  if (whole < 10) return `${Math.max(0, Math.round(ms / 100)) / 10}${say(seconds)}`;
  const parts = [
    [Math.floor(whole / 86_400), days],
    [Math.floor(whole / 3600) % 24, hours],
    [Math.floor(whole / 60) % 60, minutes],
    [whole % 60, seconds],
  ] as const;
  const first = parts.findIndex(([count]) => count > 0);
  return parts
    .slice(first, first + 2)
    .flatMap(([count, unit]) => (count > 0 ? `${count}${say(unit)}` : []))
    .join(' ');
}
