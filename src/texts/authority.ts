import type { Text } from './text.ts';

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
  autoOnlyInDm: {
    en: "auto exists only in the owner's DMs, the terminal and the console. Here the mode can be ask or plan.",
    zh: 'auto 只能用于主人的私聊、终端和控制台。这里可以设为 ask 或 plan。',
  },
  needsHuman: (tool: string): Text => ({
    en: `needs_human: ${tool} needs a person's answer, and nobody attends this work. The owner can allow it in authority.restrictedPolicy.allow.`,
    zh: `needs_human：${tool} 需要有人回应，而这项工作无人值守。主人可以在 authority.restrictedPolicy.allow 中放行。`,
  }),
};

export const authoritySettingTexts = {
  permissionMode: {
    en: "ask: cards as usual; plan: read-only tools; auto: no confirmations in an owner's own DM",
    zh: 'ask：照常审批；plan：只用只读工具；auto：主人私聊中免确认',
  },
  escalate: { en: 'Whose refused calls go to the owner for approval instead', zh: '哪些人被拒绝的调用改为请主人审批' },
  timeoutMinutes: { en: 'Minutes until an unanswered card expires', zh: '卡片无人回应多少分钟后过期' },
  unattended: { en: 'Raise no cards or questions: fail instead', zh: '不发卡片和提问，需要时直接失败' },
} satisfies Record<string, Text>;
