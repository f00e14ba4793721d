import type { Text } from '../../util/text.ts';

export const workflowSettingTexts = {
  always: {
    en: 'Offer workflows on every message, without the word "ultracode"',
    zh: '每条消息都可使用工作流，无需写 “ultracode”',
  },
  maxRunning: { en: 'How many agents of one workflow run at once', zh: '一个工作流同时运行的代理数' },
  keepDays: { en: 'Days for which an ended workflow can be resumed', zh: '已结束的工作流保留多少天以便续跑' },
} satisfies Record<string, Text>;

export const workflowTexts = {
  agentsDone: (done: number, total: number, failed: number): Text => ({
    en: `${done}/${total} agents${failed > 0 ? `, ${failed} failed` : ''}`,
    zh: `${done}/${total} 个代理${failed > 0 ? `，${failed} 个失败` : ''}`,
  }),
  caution: (agents: number): Text => ({
    en: `A workflow can start up to ${agents} subtasks, with no further card for starting them.`,
    zh: `一个工作流最多可启动 ${agents} 个子任务，启动时不再逐个请求批准。`,
  }),
  finishedUnsaid: (name: string, id: string): Text => ({
    en: `The workflow ${name} (${id}) has ended. Ask me for its result.`,
    zh: `工作流 ${name}（${id}）已结束，可以向我询问结果。`,
  }),
};
