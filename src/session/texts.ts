import type { Text } from '../util/text.ts';

export const turnTexts = {
  noModel: {
    en: 'No model is connected yet. The owner can run "errand setup", or set "model" in the config.',
    zh: '还没有连接模型。主人可以运行 "errand setup"，或在配置中设置 "model"。',
  },
  internalError: {
    en: 'Something went wrong inside Errand, so I could not finish. Your message is kept; the log has the cause.',
    zh: 'Errand 内部出错，这次没能完成。你的消息已保存，原因见日志。',
  },
  notTaken: {
    en: 'Something went wrong inside Errand, so I could not take this message in. The log has the cause.',
    zh: 'Errand 内部出错，没能接收这条消息。原因见日志。',
  },
  keptCrashing: {
    en: 'Errand went down three times in a row at the same step of this work, so I gave it up.',
    zh: 'Errand 在这项工作的同一步连续三次崩溃，因此已放弃。',
  },
  outOfSteps: {
    en: 'I stopped here because this turn used up its steps. Ask me to go on if you want more.',
    zh: '这一轮的步数已用完，我先停在这里。需要的话请让我继续。',
  },
  cutOff: { en: "(Cut off at the model's output limit.)", zh: '（已达到模型的输出上限，内容被截断。）' },
  emptyReply: { en: 'The model gave an empty answer. Please ask again.', zh: '模型返回了空回答，请再问一次。' },
} satisfies Record<string, Text>;
