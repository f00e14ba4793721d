import type { Text } from './text.ts';
import { figure } from './usage.ts';

const kindsInChinese: Readonly<Record<string, string>> = {
  subtask: '子任务',
  job: '后台命令',
  workflow: '工作流',
  timer: '定时任务',
};

export const statusTexts = {
  status: { en: 'What I am doing in this chat', zh: '查看我在本聊天的状态' },
  whoami: { en: 'Your id, your level and the tools that it gives you', zh: '查看你的 ID、等级和可用的工具' },
  activity: {
    idle: { en: 'No turn is running.', zh: '当前没有进行中的回合。' },
    working: { en: 'A turn is running. /stop ends it.', zh: '有一轮正在进行，/stop 可停止。' },
    waiting: { en: 'A turn is waiting. /stop ends it.', zh: '有一轮正在等待，/stop 可停止。' },
  },
  muted: (until: string | undefined): Text => ({
    en: `Muted until ${until ?? '/unmute'}`,
    zh: `已静音，直到 ${until ?? '/unmute'}`,
  }),
  cards: (count: number): Text => ({ en: `Cards waiting for an answer: ${count}`, zh: `待回应的卡片：${count}` }),
  work(counts: Readonly<Record<string, number>>): Text {
    const kinds = Object.entries(counts);
    return {
      en: `In the background: ${kinds.map(([kind, count]) => `${count} ${kind}${count === 1 ? '' : 's'}`).join(', ')}`,
      zh: `后台：${kinds.map(([kind, count]) => `${count} 个${kindsInChinese[kind] ?? kind}`).join('、')}`,
    };
  },
  model: (name: string): Text => ({ en: `Model: ${name || 'none'}`, zh: `模型：${name || '未设置'}` }),
  context: (tokens: number): Text => ({
    en: `Context: ${figure(tokens)} tokens`,
    zh: `上下文：${figure(tokens)} token`,
  }),
  group: (place: string): Text => ({ en: `This group: ${place}`, zh: `本群：${place}` }),
  freeTools: (names: readonly string[]): Text => ({
    en: `Tools that I may use for you: ${names.join(', ')}`,
    zh: `我可以为你使用的工具：${names.join('、')}`,
  }),
  toolsOnCard: (names: readonly string[]): Text => ({
    en: `With the owner's approval: ${names.join(', ')}`,
    zh: `经主人批准后可用：${names.join('、')}`,
  }),
};
