import { errand } from '../../config/location.ts';
import type { Text } from '../../util/text.ts';

export const demoTexts = {
  welcome: {
    en: 'Hello! I am the **demo guide**: a few fixed rules, not a language model. The tools that I call are real, so I can show you how Errand hands work to a background subtask.\n\nSay **yes** to try it, or ask in your own words, like "compare three note apps in the background".',
    zh: '你好！我是**演示向导**：只是几条固定的规则，不是语言模型。不过我调用的工具都是真的，可以带你看看 Errand 怎样把工作交给后台子任务。\n\n回复“**好**”就开始，也可以自己提要求，比如“在后台比较三款笔记应用”。',
  },
  onlyRules: {
    en: `As the demo guide I only follow rules, and have none for that. Ask me to do something **in the background**, see the commands with \`/help\`, or connect a real model with \`${errand} setup\`.`,
    zh: `我只是按规则回答的演示向导，这句话我接不上。你可以让我**在后台**做点事，用 \`/help\` 查看命令，或运行 \`${errand} setup\` 接入真正的模型。`,
  },
  connect: {
    en: `To replace this demo guide with a real model, quit and run \`${errand} setup\`. It takes a key from Anthropic, OpenAI or Google, or the address of any OpenAI-compatible server, such as Ollama.`,
    zh: `想把演示向导换成真正的模型，请退出后运行 \`${errand} setup\`。可以填 Anthropic、OpenAI 或 Google 的密钥，也可以填任何兼容 OpenAI 接口的服务地址，比如 Ollama。`,
  },
  sampleTask: { en: 'Compare three note apps.', zh: '比较三款笔记应用。' },
  taskName: { en: 'Demo errand', zh: '演示任务' },
  delegating: {
    en: 'The demo guide will hand that to a subtask. A subtask acts on its own, so Errand asks the owner before it starts one.',
    zh: '演示向导会把这件事交给子任务。子任务会自行行动，所以 Errand 在启动它之前要先问过主人。',
  },
  started: (id: string): Text => ({
    en: `Subtask \`${id}\` is running in the background. This chat stays free, and I will speak up when it reports.`,
    zh: `子任务 \`${id}\` 已经在后台运行。这里可以照常聊天，它一汇报我就告诉你。`,
  }),
  pending: {
    en: 'The subtask is still waiting for its approval card to be answered.',
    zh: '子任务还在等人回应审批卡片。',
  },
  notStarted: (reason: string): Text => ({
    en: `No subtask was started. Errand told me:\n\n${reason}\n\nAsk again whenever you like.`,
    zh: `子任务没有启动。Errand 给出的原因是：\n\n${reason}\n\n想再试的话，随时告诉我。`,
  }),
  report: (task: string): Text => ({
    en: `I was given "${task}" and ran in a session of my own. Being the demo guide, I did no real work on it; a model would put its findings here.`,
    zh: `我收到了任务“${task}”，并在独立的会话里运行。我只是演示向导，没有真的去做；换成模型，这里就是它的结论。`,
  }),
  finished: (result: string): Text => ({
    en: `The subtask has reported:\n\n${result}\n\nThat is the whole round: approval, subtask, report. Next, \`/tasks\` lists your subtasks, \`/help\` shows every command, and \`${errand} setup\` connects a real model.`,
    zh: `子任务汇报了：\n\n${result}\n\n审批、子任务、汇报，整个流程就是这样。接下来可以用 \`/tasks\` 查看子任务，用 \`/help\` 查看全部命令，或运行 \`${errand} setup\` 接入真正的模型。`,
  }),
  endedEmpty: {
    en: 'The subtask ended without a result. `/tasks` shows what became of it.',
    zh: '子任务结束了，但没有结果。用 `/tasks` 可以查看它的情况。',
  },
  atWork: { en: 'Demo guide at work', zh: '演示向导工作中' },
  noted: { en: 'Noted by the demo guide.', zh: '演示向导已收到。' },
} satisfies Record<string, Text | ((value: string) => Text)>;
