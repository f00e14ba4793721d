import type { Text } from '../../util/text.ts';

/** What the commands of every feature say alike. */
export const commandTexts = {
  usage: (line: string): Text => ({ en: `Use it like this: ${line}`, zh: `用法：${line}` }),
};
