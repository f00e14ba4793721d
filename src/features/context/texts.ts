import type { Text } from '../../util/text.ts';

export const contextTexts = {
  tools: {
    en: 'The tools that the model has, as globs; !name takes one away',
    zh: '模型可用的工具，可用通配符；!名称 表示排除',
  },
  persona: {
    en: "The bot's character: text, or the name of a file in config/personas",
    zh: '机器人的人设：一段文字，或 config/personas 中的文件名',
  },
  looping: {
    en: 'I stopped because the model kept repeating the same calls. What it had already done stands.',
    zh: '模型一直在重复同样的调用，所以我停下了。已经完成的操作仍然有效。',
  },
  noSuchPersona: (name: string, known: readonly string[]): Text => ({
    en: `There is no persona file "${name}". Describe the persona in words, or name one of: ${known.join(', ') || '(none)'}.`,
    zh: `没有名为“${name}”的人设文件。请直接用文字描述，或从以下选择：${known.join('、') || '（无）'}。`,
  }),
  personaTooLong: (limit: number): Text => ({
    en: `A persona can have at most ${limit} characters, since it is sent with every request. Shorten it.`,
    zh: `人设会随每次请求发送，最多 ${limit} 个字符，请缩短。`,
  }),
  personaUnreadable: (name: string): Text => ({
    en: `The persona file "${name}" is empty or is not text. Write the persona in it, and save it as UTF-8.`,
    zh: `人设文件“${name}”是空的或不是文本。请写入人设并以 UTF-8 保存。`,
  }),
} satisfies Record<string, Text | ((...args: never[]) => Text)>;
