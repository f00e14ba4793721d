// A server without a parser for its model's template leaves tool calls in the text. This reads the common forms.
import { parseJson } from '../../util/json.ts';
import type { ToolCall, ToolSpec } from '../model.ts';
import { legalName } from '../wire.ts';
import { isQuoted } from './quoted.ts';

/** What opens calls, and what closes them. Those without a closing run to the next opening or to the end. */
const closings: Record<string, string | undefined> = {
  '<tool_call>': '</tool_call>',
  '<tool_calls>': '</tool_calls>',
  '<function_calls>': '</function_calls>',
  '<minimax:tool_call>': '</minimax:tool_call>',
  '<function=': '</function>',
  '[TOOL_CALLS]': undefined,
  '<|python_tag|>': undefined,
};
const openings = Object.keys(closings);
const anyOpening = new RegExp(openings.map((opening) => opening.replace(/[[\]|]/g, '\\$&')).join('|'), 'g');
const longestOpening = Math.max(...openings.map(({ length }) => length));
/** Judging an opening rereads the text before it, so a reply of nothing but openings is given up. */
const mostOpenings = 300;

const call = (name: string, written: string): ToolCall => ({ id: '', name, arguments: written });

function fromJson(value: unknown): ToolCall[] {
  if (Array.isArray(value)) return value.flatMap((item) => (Array.isArray(item) ? [] : fromJson(item)));
  const { name, arguments: given, parameters } = Object(Object(value).function ?? value);
  const input = given ?? parameters ?? {};
  return typeof name === 'string' ? [call(name, typeof input === 'string' ? input : JSON.stringify(input))] : [];
}

const parameter =
  /<parameter(?:=| name=")([^">]+)"?>\n?(.*?)\n?<\/parameter>|<arg_key>([^<]*)<\/arg_key>\s*<arg_value>(.*?)<\/arg_value>/gsy;

/** XML has no types, so the tool's schema says which values are text. What cannot be read whole is passed on as it is. */
function fromXml(name: string, body: string, tools: readonly ToolSpec[]): ToolCall {
  const { properties } = Object(tools.find((tool) => legalName(tool.name) === name)?.parameters);
  const entries: [string, unknown][] = [];
  let rest = body.trim();
  for (let [found] = rest.matchAll(parameter); found; [found] = rest.matchAll(parameter)) {
    const [key = '', value = ''] = [found[1] ?? found[3], found[2] ?? found[4]];
    const isText = [properties?.[key]?.type].flat().includes('string');
    entries.push([
      key,
      isText ? value : (parseJson(value.replace(/^(True|False)$/, (word) => word.toLowerCase())) ?? value),
    ]);
    rest = rest.slice(found[0].length).trimStart();
  }
  return call(name, rest ? body : JSON.stringify(Object.fromEntries(entries)));
}

function callsIn(body: string, tools: readonly ToolSpec[]): ToolCall[] {
  const text = body.trim();
  if (/^[[{]/.test(text)) {
    const parsed = parseJson(text);
    // A call with broken JSON is still a call, whose error tells the model to try again.
    const name = parsed === undefined ? /"name"\s*:\s*"([^"]+)"/.exec(text)?.[1] : undefined;
    return name ? [call(name, text)] : fromJson(parsed);
  }
  if (/^<(function=|invoke )/.test(text)) {
    const functions = text.matchAll(/<(?:function=|invoke name=")([\w.-]+)"?>(.*?)(?:<\/(?:function|invoke)>|$)/gs);
    return [...functions].map(([, name = '', inner = '']) => fromXml(name, inner, tools));
  }
  const [, name, rest = ''] = /^([\w.-]+)\s*(?:\[ARGS\])?(<arg_key>.*|\{.*|$)/s.exec(text) ?? [];
  return name && (rest || isOffered(name, tools)) ? [fromXml(name, rest, tools)] : [];
}

const isOffered = (name: string, tools: readonly ToolSpec[]): boolean =>
  tools.some((tool) => legalName(tool.name) === name);

/** Llama answers with nothing but the call's JSON. */
function bareCalls(text: string, tools: readonly ToolSpec[]): ToolCall[] {
  const parsed = /^\{\s*"(name|type)"/.test(text) ? Object(parseJson(text)) : {};
  const isCall = ('arguments' in parsed || 'parameters' in parsed) && !('description' in parsed);
  return isCall ? fromJson(parsed).filter(({ name }) => isOffered(name, tools)) : [];
}

/** Takes the calls out of a reply's text. Those that code or a quotation shows stay text. */
export function extractCalls(text: string, tools: readonly ToolSpec[]): { text: string; calls: ToolCall[] } {
  const calls = bareCalls(text, tools);
  if (calls.length > 0) return { text: '', calls };
  let said = '';
  let position = 0;
  let seen = 0;
  for (const { 0: opening, index } of text.matchAll(anyOpening)) {
    if (++seen > mostOpenings) break;
    if (index < position || isQuoted(said + text.slice(position, index))) continue;
    const closing = closings[opening] ?? '';
    const start = index + opening.length;
    const closedAt = closing ? text.indexOf(closing, start) : -1;
    const end = [closedAt, text.indexOf(opening, start), text.length].find((at) => at >= 0);
    const found = callsIn(text.slice(opening.endsWith('=') ? index : start, end), tools);
    if (found.length === 0) continue;
    calls.push(...found);
    said += text.slice(position, index);
    position = Number(end) + (closedAt < 0 ? 0 : closing.length);
    // Qwen often closes a function with a tag that it never opened.
    position += /^\s*<\/tool_call>/.exec(text.slice(position))?.[0].length ?? 0;
  }
  return { text: calls.length > 0 ? (said + text.slice(position)).trim() : text, calls };
}

/** Wraps `onText`, so that a preview stops before anything that may turn out to be a call. */
export function previewWithoutCalls(onText: (text: string) => void): (text: string) => void {
  let shown = 0;
  let isHeld = false;
  return (text) => {
    if (isHeld || text.startsWith('{')) return;
    const opened = text.slice(shown).search(anyOpening);
    isHeld = opened >= 0;
    // An opening that is still arriving begins at the last bracket.
    const tail = /[<[][^<[]*$/.exec(text.slice(Math.max(shown, text.length - longestOpening)))?.[0] ?? '';
    const unsure = openings.some((opening) => opening.startsWith(tail)) ? tail.length : 0;
    const end = isHeld ? shown + opened : text.length - unsure;
    if (end > shown) onText(text.slice(0, end));
    shown = end;
  };
}
