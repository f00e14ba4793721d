import type { Text } from '../util/text.ts';

export const authorityTexts = {
  denied: (what: string): Text => ({
    en: `${what} is turned off for everyone, by authority.deny in the config.`,
    zh: `${what} 已被配置中的 authority.deny 对所有人禁用。`,
  }),
  ownerOnly: (what: string): Text => ({ en: `${what} is for the owner only.`, zh: `${what} 仅限主人使用。` }),
  needsLevel: (what: string, needed: number, level: number): Text => ({
    en: `${what} needs level ${needed}, and you have level ${level} here. The owner can raise it with /level.`,
    zh: `${what} 需要 ${needed} 级，你在这里是 ${level} 级。主人可以用 /level 提升等级。`,
  }),
};
