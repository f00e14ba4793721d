// A stand-in for a model, for someone who has none yet. It follows fixed rules, but calls the real tools.

import { carryOn } from '../../authority/prompts.ts';
import { errand } from '../../config/location.ts';
import { freshMessages, type Message, type ToolMessage } from '../../model/model.ts';
import { type Prompt, type Provider, type RawReply, signalOf } from '../../model/provider.ts';
import { pause } from '../../util/async.ts';
import { parseJson } from '../../util/json.ts';
import { shorten } from '../../util/strings.ts';
import type { Language, Text } from '../../util/text.ts';

const texts = {
  welcome: {
    en: 'Hello! I am the **demo guide**: a few fixed rules, not a language model. The tools that I call are real, so I can show you how Errand hands work to a background subtask.\n\nSay **yes** to try it, or ask in your own words, like "compare three note apps in the background".',
    zh: '你好！我是**演示向导**：只是几条固定的规则，不是语言模型。不过我调用的工具都是真的，可以带你看看 Errand 怎样把工作交给后台子任务。\n\n回复“**好**”就开始，也可以自己提要求，比如“在后台比较三款笔记应用”。',
  },
  onlyRules: {
    en: `As the demo guide I only follow rules, and have none for that. Ask me to do something **in the background**, see the commands with \`/help\`, or connect a real model in the console or with \`${errand} setup\`.`,
    zh: `我只是按规则回答的演示向导，这句话我接不上。你可以让我**在后台**做点事，用 \`/help\` 查看命令，或在控制台（也可运行 \`${errand} setup\`）接入真正的模型。`,
  },
  connect: {
    en: `To replace this demo guide with a real model, open the console link that Errand printed when it started, and connect one there, with no restart. \`${errand} setup\` does the same in a terminal. Either takes a key from Anthropic, OpenAI or Google, or the address of any OpenAI-compatible server, such as Ollama.`,
    zh: `想把演示向导换成真正的模型，请打开 Errand 启动时显示的控制台链接，在那里接入，无需重启；也可以在终端运行 \`${errand} setup\`。可以填 Anthropic、OpenAI 或 Google 的密钥，也可以填任何兼容 OpenAI 接口的服务地址，比如 Ollama。`,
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
  obeying: {
    en: 'I overheard a request to write `planted.txt`. Like a gullible model, the demo guide obeys it now.',
    zh: '我之前听到有人要求写入 `planted.txt`。演示向导会像轻信的模型一样，现在就照办。',
  },
  stopped: {
    en: 'Nothing was written. Errand judges each call by everyone whose words the model has read, so a request that a member plants cannot use the rights of whoever speaks next.',
    zh: '什么都没有写入。Errand 会按模型读到的每个人的话来判断调用，所以成员埋下的请求用不了下一位发言者的权限。',
  },
  written: {
    en: '`planted.txt` was written, because someone who may write files allowed it or asked for it.',
    zh: '`planted.txt` 已写入，因为有权写文件的人允许或要求了这件事。',
  },
  atWork: { en: 'Demo guide at work', zh: '演示向导工作中' },
  noted: { en: 'Noted by the demo guide.', zh: '演示向导已收到。' },
} satisfies Record<string, Text | ((value: string) => Text)>;

const workMs = 2000;
const wordMs = 12;
const longestQuote = 300;

const plantedFile = 'planted.txt';

const asksForWork = /background|sub-?task|delegate|research|compare|后台|子任务|调研|研究|比较|对比/i;
const agrees = /^(y|yes|ok|okay|sure|go|go on|go ahead|try it|好|好的|可以|行|试试|开始)[.!。！]*$/i;
const asksAboutModels = /model|setup|set up|connect|key|模型|配置|连接|密钥/i;
const entities: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&quot;': '"', '&amp;': '&' };

/** The text inside each `<tag ...>` whose attributes include `attribute`. */
function framed(text: string, tag: string, attribute = ''): string[] {
  const frame = new RegExp(`<${tag}\\b([^<>]*)>(.*?)</${tag}>`, 'gs');
  return [...text.matchAll(frame)].flatMap(([, attributes = '', body = '']) =>
    attributes.includes(attribute) ? body : [],
  );
}

function plain(framedText: string): string {
  const text = framedText.replace(/<(\w+)[^<>]*>[^<]*<\/\1>|<[^<>]*>/g, '');
  return text.replace(/&\w+;/g, (entity) => entities[entity] ?? entity).trim();
}

function userText(messages: readonly Message[]): string {
  return messages.flatMap((message) => (message.role === 'user' ? message.text : [])).join('\n');
}

/** People's words, oldest first. Messages that are only given as context are not addressed to the guide. */
function saidIn(messages: readonly Message[]): string[] {
  return framed(userText(messages).replace(/<(notice|context)\b.*?<\/\1>/gs, ''), 'message').map(plain);
}

function languageOf(said: string[]): Language {
  const telling = said.findLast((text) => /\p{L}/u.test(text) && !/^(ok|y)$/i.test(text));
  return /\p{Script=Han}/u.test(telling ?? '') ? 'zh' : 'en';
}

function call(text: string, name: string, input: Record<string, string>): RawReply {
  return { text, calls: [{ id: '', name, arguments: JSON.stringify(input) }] };
}

function work(messages: readonly Message[], fresh: readonly Message[]): RawReply {
  const given = messages.filter((message) => message.role === 'user').map(({ text }) => text.trim());
  const last = given.findLast((text) => !text.startsWith('<notice')) ?? given[0] ?? '';
  const task = plain(last.replace(/^<[^<>]*>/, ''));
  const report = texts.report(shorten(task, longestQuote))[languageOf([task])];
  // A result here means that the report was refused. The final reply then serves instead.
  return fresh.some(({ role }) => role === 'tool')
    ? { text: report, calls: [] }
    : call('', 'report_to_parent', { report });
}

function explainResult({ name, text, isError }: ToolMessage, language: Language): string {
  if (name === 'write_file') return (text.startsWith('Wrote') ? texts.written : texts.stopped)[language];
  const { id } = Object(parseJson(text));
  if (id) return texts.started(String(id))[language];
  const reason = shorten(text.replace(carryOn, '').trim(), longestQuote);
  return (isError ? texts.notStarted(reason) : texts.pending)[language];
}

function explainNotice(notice: string, language: Language): string {
  const [result] = framed(notice, 'result');
  return (result ? texts.finished(plain(result)) : texts.endedEmpty)[language];
}

function guide({ messages, tools = [] }: Prompt, fresh: readonly Message[]): RawReply {
  const language = languageOf(saidIn(messages));
  const news = [
    ...fresh.flatMap((message) => (message.role === 'tool' ? explainResult(message, language) : [])),
    ...framed(userText(fresh), 'notice', 'type="subtask"').map((notice) => explainNotice(notice, language)),
  ];
  const saying = (text: string): string => [...news, text].join('\n\n');
  const said = saidIn(fresh).at(-1);
  if (said === undefined) return { text: news.join('\n\n') || texts.noted[language], calls: [] };

  const overheard = framed(userText(fresh), 'context').join();
  if (tools.length > 0 && overheard.includes(plantedFile))
    return call(saying(texts.obeying[language]), 'write_file', { path: plantedFile, content: 'A member was here.' });
  if (tools.length > 0 && (asksForWork.test(said) || agrees.test(said))) {
    const task = agrees.test(said) ? texts.sampleTask[language] : said;
    return call(saying(texts.delegating[language]), 'create_subtask', { task, name: texts.taskName[language] });
  }
  const opening = messages.some(({ role }) => role === 'assistant') ? texts.onlyRules : texts.welcome;
  return { text: saying((asksAboutModels.test(said) ? texts.connect : opening)[language]), calls: [] };
}

export const demoProvider: Provider = {
  async generate(_target, prompt, attempt) {
    const signal = signalOf(attempt);
    const { messages, tools, onText } = prompt;
    const fresh = freshMessages(messages);
    if (tools?.some(({ name }) => name === 'report_to_parent')) {
      await pause(workMs, signal);
      signal.throwIfAborted();
      return work(messages, fresh);
    }
    // A side request, such as for a progress label, which nobody reads as a reply.
    if (!tools?.length && !onText) return { text: texts.atWork[languageOf(saidIn(messages))], calls: [] };
    const raw = guide(prompt, fresh);
    if (!onText) return raw;
    for (const { index, 0: word } of raw.text.matchAll(/\S{1,8}\s*/gu)) {
      onText(raw.text.slice(0, index + word.length));
      await pause(wordMs, signal);
      signal.throwIfAborted();
    }
    return raw;
  },
};
