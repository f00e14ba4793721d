import type { Text } from '../../util/text.ts';

export const shellSettingTexts = {
  maxJobs: { en: 'How many commands and monitors may run at once', zh: '可同时运行的命令和监视器数量' },
  endsWithTurn: { en: 'Stop background jobs when a turn ends', zh: '每轮结束时停止后台作业' },
  network: { en: 'Let sandboxed commands and monitors use the network', zh: '允许沙箱中的命令和监视器联网' },
  privateAddresses: {
    en: 'Let WebSocket monitors reach private and local addresses',
    zh: '允许 WebSocket 监视器连接内网和本机地址',
  },
} satisfies Record<string, Text>;

export const shellTexts = {
  unsandboxed: {
    en: "This command is unsandboxed: it can reach all that Errand's own account can, keys and other chats included.",
    zh: '此命令不在沙箱中运行：Errand 所用账户能访问的一切它都能访问，包括密钥和其他聊天。',
  },
} satisfies Record<string, Text>;
