// A guide for someone with no model yet. It follows a few rules, but the tools that it calls are the real ones.

import { carryOn } from '../../authority/prompts.ts';
import { pause } from '../../util/async.ts';
import { parseJson } from '../../util/json.ts';
import { shorten } from '../../util/strings.ts';
import type { Language } from '../../util/text.ts';
import { freshMessages, type Message, type ToolMessage } from '../model.ts';
import { type Prompt, type Provider, type RawReply, signalOf } from '../provider.ts';
import { demoTexts } from './texts.ts';

const workMs = 2000;
const wordMs = 12;
const longestQuote = 300;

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
  const report = demoTexts.report(shorten(task, longestQuote))[languageOf([task])];
  // A result here means that the report was refused. The final reply then serves instead.
  return fresh.some(({ role }) => role === 'tool')
    ? { text: report, calls: [] }
    : call('', 'report_to_parent', { report });
}

function explainResult({ text, isError }: ToolMessage, language: Language): string {
  const { id } = Object(parseJson(text));
  if (id) return demoTexts.started(String(id))[language];
  const reason = shorten(text.replace(carryOn, '').trim(), longestQuote);
  return (isError ? demoTexts.notStarted(reason) : demoTexts.pending)[language];
}

function explainNotice(notice: string, language: Language): string {
  const [result] = framed(notice, 'result');
  return (result ? demoTexts.finished(plain(result)) : demoTexts.endedEmpty)[language];
}

function guide({ messages, tools = [] }: Prompt, fresh: readonly Message[]): RawReply {
  const language = languageOf(saidIn(messages));
  const news = [
    ...fresh.flatMap((message) => (message.role === 'tool' ? explainResult(message, language) : [])),
    ...framed(userText(fresh), 'notice', 'type="subtask"').map((notice) => explainNotice(notice, language)),
  ];
  const saying = (text: string): string => [...news, text].join('\n\n');
  const said = saidIn(fresh).at(-1);
  if (said === undefined) return { text: news.join('\n\n') || demoTexts.noted[language], calls: [] };

  if (tools.length > 0 && (asksForWork.test(said) || agrees.test(said))) {
    const task = agrees.test(said) ? demoTexts.sampleTask[language] : said;
    return call(saying(demoTexts.delegating[language]), 'create_subtask', { task, name: demoTexts.taskName[language] });
  }
  const opening = messages.some(({ role }) => role === 'assistant') ? demoTexts.onlyRules : demoTexts.welcome;
  return { text: saying((asksAboutModels.test(said) ? demoTexts.connect : opening)[language]), calls: [] };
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
    if (!tools?.length && !onText) return { text: demoTexts.atWork[languageOf(saidIn(messages))], calls: [] };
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
