// Reads a chat completion as real servers send it. No field is trusted to be there, or to have its usual type.

import { createParser } from 'eventsource-parser';
import { endlessMessage, largestMessage } from '../../util/http.ts';
import { type Json, parseJson } from '../../util/json.ts';
import type { ToolCall, Usage } from '../model.ts';
import { type Attempt, filteredReply, ProviderError, type RawReply, reportedError } from '../provider.ts';
import type { Prefix } from '../wire.ts';
import type { Replay } from './request.ts';
import { ThinkSplitter } from './think.ts';

interface CallDelta {
  index?: number | null;
  id?: unknown;
  function?: { name?: unknown; arguments?: unknown } | null;
  extra_content?: Json;
}

interface PartialCall extends ToolCall {
  index?: number | null;
  extra?: Json;
}

function stringIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function isWhole(written: string): boolean {
  return written.trimEnd().endsWith('}') && parseJson(written) !== undefined;
}

/** Only a fragment with a name can begin another call at the same index, though some servers repeat it in every fragment. */
function beginsAnother(fragment: ToolCall, open: PartialCall): boolean {
  if (!fragment.name || !open.name) return false;
  if (fragment.name !== open.name || (fragment.id && fragment.id !== open.id)) return true;
  return (fragment.arguments ? fragment.arguments.startsWith('{') : !fragment.id) && isWhole(open.arguments);
}

/** Joins streamed deltas into tool calls. Servers leave out indexes and ids, or give every call the same ones. */
function addCallDelta(calls: PartialCall[], { index, id, function: called, extra_content }: CallDelta): void {
  const written = called?.arguments ?? '';
  const fragment = {
    id: stringIn(id),
    name: stringIn(called?.name),
    arguments: typeof written === 'string' ? written : JSON.stringify(written),
  };
  const candidates = calls.filter((call) => (call.index ?? null) === (index ?? null));
  const open = candidates.findLast((call) => fragment.id && call.id === fragment.id) ?? candidates.at(-1);
  if (!open || beginsAnother(fragment, open)) {
    calls.push({ ...fragment, index, extra: extra_content });
    return;
  }
  open.id ||= fragment.id;
  open.name ||= fragment.name;
  // Some servers open a call with `{}` and stream its real arguments afterwards.
  open.arguments =
    open.arguments === '{}' && fragment.arguments ? fragment.arguments : open.arguments + fragment.arguments;
  open.extra ??= extra_content;
}

type Detail = Record<string, Json | undefined>;

interface Delta {
  content?: unknown;
  refusal?: unknown;
  reasoning_content?: unknown;
  reasoning?: unknown;
  reasoning_details?: unknown;
  tool_calls?: unknown;
}

interface WireUsage {
  prompt_tokens?: unknown;
  completion_tokens?: unknown;
  total_tokens?: unknown;
  prompt_tokens_details?: { cached_tokens?: unknown; cache_write_tokens?: unknown } | null;
  prompt_cache_hit_tokens?: unknown;
  cached_tokens?: unknown;
  cost?: unknown;
}

interface Chunk {
  object?: unknown;
  error?: unknown;
  choices?: ({ delta?: Delta; message?: Delta; finish_reason?: unknown; error?: unknown; usage?: WireUsage } | null)[];
  usage?: WireUsage;
}

const failedFinishes = /error|abort|insufficient_system_resource|context_window_exceeded|malformed/i;
const filteredFinishes = /content.?filter|sensitive|refusal|safety|prohibited|blocklist|recitation/i;
/** Joining fragments takes quadratic time, so calls are capped, far above the number that is ever run. */
const mostCalls = 2000;

function objectsIn<Item>(list: unknown): Item[] {
  return Array.isArray(list) ? list.filter((item) => typeof item === 'object' && item !== null) : [];
}

function count(value: unknown): number {
  return Number.isSafeInteger(Number(value)) ? Math.max(0, Number(value)) : 0;
}

/** A transcription is counted in tokens or in seconds, depending on the model. */
export function usageOfAudio(reported: unknown): Usage {
  const { input_tokens, output_tokens, input_token_details, seconds, cost } = Object(reported);
  return {
    ...toUsage({ prompt_tokens: input_tokens, completion_tokens: output_tokens, cost }),
    audioTokens: count(input_token_details?.audio_tokens),
    audioSeconds: count(seconds),
  };
}

function toUsage(usage: WireUsage): Usage {
  const input = count(usage.prompt_tokens);
  const details = usage.prompt_tokens_details;
  return {
    input,
    // Gemini counts thinking in the total alone.
    output: Math.max(count(usage.completion_tokens), count(usage.total_tokens) - input),
    cacheRead: count(details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens),
    cacheWrite: count(details?.cache_write_tokens),
    ...(typeof usage.cost === 'number' && usage.cost >= 0 && { cost: usage.cost }),
  };
}

/** Mistral's reasoning models send a list of parts. */
function textIn(content: unknown): string {
  if (!Array.isArray(content)) return stringIn(content);
  return objectsIn<Detail>(content)
    .map((part) => stringIn(part.text))
    .join('');
}

/** How much reasoning and how much of calls a delta holds. Some servers send the same reasoning in several fields. */
function unspokenIn({ reasoning_content, reasoning, reasoning_details, tool_calls, content }: Delta): number {
  const details = objectsIn<Detail>(reasoning_details).map(({ text, summary, data }) => text ?? summary ?? data);
  const thinking = objectsIn<Detail>(content).map((part) => textIn(part.thinking));
  const calls = objectsIn<CallDelta>(tool_calls).flatMap((call) => [call.function?.name, call.function?.arguments]);
  const lengthOf = (values: unknown[]): number => values.map(stringIn).join('').length;
  return Math.max(...[[reasoning_content], [reasoning], details, thinking].map(lengthOf)) + lengthOf(calls);
}

/** OpenRouter streams each reasoning block in pieces, with its signature last, and wants it back whole. */
function addDetail(details: Detail[], fragment: Detail): void {
  const last = details.at(-1);
  const field = fragment.type === 'reasoning.summary' ? 'summary' : 'text';
  if (!last || last.signature || last.data || last.type !== fragment.type || last.index !== fragment.index)
    details.push(fragment);
  else Object.assign(last, fragment, { [field]: stringIn(last[field]) + stringIn(fragment[field]) });
}

export class ResponseReader {
  readonly #onProgress?: Attempt['onProgress'];
  readonly #onText?: (text: string) => void;
  readonly #text = new ThinkSplitter();
  readonly #calls: PartialCall[] = [];
  readonly #details: Detail[] = [];
  #fields?: Record<string, string>;
  #usage?: Usage;
  #finish = '';
  #isDone = false;
  /** How much has come since the last event. */
  #unparsed = 0;
  /** The body, for as long as it has not shown itself to be a stream. */
  #whole: string | undefined = '';
  readonly #parser = createParser({
    onEvent: ({ event, data }) => this.#onEvent(event, data),
    // Older llama.cpp writes `error:` where `data:` belongs.
    onError: ({ field, value = '' }) => field === 'error' && this.#onEvent(field, value),
  });

  constructor(onText?: (text: string) => void, onProgress?: Attempt['onProgress']) {
    this.#onProgress = onProgress;
    this.#onText = onText;
  }

  /** Whether thoughts came with only their closing tag, and so could not be told from the answer while streaming. */
  get hadUnopenedThoughts(): boolean {
    return this.#text.wasUnopened;
  }

  /** Whether thoughts have come apart from the text, which is then the answer. */
  get hasSeparateThoughts(): boolean {
    return Boolean(this.#text.thoughts || this.#details.length || Object.values(this.#fields ?? {}).some(Boolean));
  }

  /** Returns true once the stream has said that it is done. */
  feed(text: string): boolean {
    const shown = this.#text.answer.length;
    this.#unparsed += text.length;
    if (this.#unparsed > largestMessage) throw new ProviderError(endlessMessage);
    if (this.#whole !== undefined) this.#whole += text;
    this.#parser.feed(text);
    if (this.#text.answer.length > shown) this.#onText?.(this.#text.answer);
    return this.#isDone;
  }

  end(model: string, prefix: Prefix): RawReply {
    if (!this.#isDone) this.feed('\n\n');
    if (this.#whole && /^\s*[^\s:]/.test(this.#whole)) this.#addWhole(this.#whole);
    if (!this.#isDone && !this.#finish) throw new ProviderError('The stream ended before the reply did.');
    this.#text.end();
    if (filteredFinishes.test(this.#finish)) throw filteredReply(this.#finish);
    if (failedFinishes.test(this.#finish)) throw new ProviderError(`The reply ended with ${this.#finish}.`);
    return {
      text: this.#text.answer,
      calls: this.#calls,
      replay: this.#replay(model, prefix),
      usage: this.#usage,
      truncated: this.#finish === 'length',
    };
  }

  #onEvent(event: string | undefined, data: string): void {
    this.#whole = undefined;
    this.#unparsed = 0;
    if (event === 'error') throw reportedError(parseJson(data) ?? data);
    if (data.trim() === '[DONE]') this.#isDone = true;
    // A broken chunk must fail the reply, which would otherwise have a hole in it. Keep-alives are not JSON at all.
    else if (data.trimStart().startsWith('{')) this.#addChunk(JSON.parse(data));
  }

  /** The server did not stream, or is no model server. */
  #addWhole(body: string): void {
    const chunk: Chunk = Object(parseJson(body));
    this.#addChunk(chunk);
    if (!chunk.choices) throw new ProviderError(body, 200);
    this.#isDone = true;
  }

  #addChunk(chunk: Chunk): void {
    const choice = chunk.choices?.[0];
    const error = chunk.error || choice?.error || (chunk.object === 'error' && chunk);
    if (error) throw reportedError(error);
    const usage = chunk.usage ?? choice?.usage;
    if (usage) this.#usage = toUsage(usage);
    this.#finish = stringIn(choice?.finish_reason) || this.#finish;

    const delta = choice?.delta ?? choice?.message;
    if (!delta) return;
    const text = textIn(delta.content) || stringIn(delta.refusal);
    this.#onProgress?.(text.length + unspokenIn(delta));
    this.#text.add(text);
    for (const field of ['reasoning_content', 'reasoning'] as const) {
      const reasoning = delta[field];
      if (typeof reasoning !== 'string') continue;
      this.#fields ??= {};
      this.#fields[field] = (this.#fields[field] ?? '') + reasoning;
    }
    for (const fragment of objectsIn<Detail>(delta.reasoning_details)) addDetail(this.#details, fragment);
    for (const fragment of objectsIn<CallDelta>(delta.tool_calls)) addCallDelta(this.#calls, fragment);
    if (this.#calls.length > mostCalls) throw new ProviderError(endlessMessage);
  }

  #replay(model: string, prefix: Prefix): Replay | undefined {
    const inline = this.#text.thoughts || undefined;
    const details = this.#details.length > 0 ? this.#details : undefined;
    const extras = this.#calls.map(({ extra }) => extra ?? null);
    const signed = details || extras.some(Boolean) ? { prefix: prefix.hash(), details, extras } : undefined;
    // The details already hold the text of the plain fields.
    const fields = details ? undefined : this.#fields;
    return fields || inline || signed ? { model, fields, inline, signed } : undefined;
  }
}
