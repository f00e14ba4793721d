// Gathers the AI SDK's stream into a raw reply.
import type { LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ToolCall } from '../model.ts';
import { type Attempt, filteredReply, ProviderError, type RawReply, reportedError } from '../provider.ts';
import type { Block } from './request.ts';

type Finish = Extract<LanguageModelV3StreamPart, { type: 'finish' }>;
type ContentPart = Extract<LanguageModelV3StreamPart, { type: `${'text' | 'reasoning'}-${string}` }>;

/** Each block counts as this many characters, so that an endless run of empty ones also reaches the limit. */
const blockWeight = 100;

/** A block that opens or closes counts too, since hidden reasoning shows nothing else. */
function growthOf(part: LanguageModelV3StreamPart): number {
  if ('delta' in part) return part.delta.length;
  if (part.type === 'tool-call') return blockWeight;
  return /^(text|reasoning|tool-input)-/.test(part.type) ? blockWeight : 0;
}

export class StreamReader {
  readonly blocks: Block[] = [];
  readonly #calls: ToolCall[] = [];
  readonly #openBlocks = new Map<string, Block>();
  #text = '';
  #finish?: Finish;

  async read(
    stream: AsyncIterable<LanguageModelV3StreamPart>,
    attempt: Attempt,
    onText?: (text: string) => void,
  ): Promise<RawReply> {
    for await (const part of stream) {
      attempt.onProgress(growthOf(part));
      this.#add(part);
      if (part.type === 'text-delta' && part.delta) onText?.(this.#text);
    }
    return this.#finished();
  }

  #add(part: LanguageModelV3StreamPart): void {
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end':
        this.#addContent(part);
        break;
      case 'tool-call':
        this.blocks.push({ type: 'call', index: this.#calls.length, options: part.providerMetadata });
        this.#calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input });
        break;
      case 'finish':
        this.#finish = part;
        break;
      case 'raw': {
        // Gemini refuses a prompt with a successful response, of which the SDK makes an unfinished stream.
        const reason = Object(part.rawValue).promptFeedback?.blockReason;
        if (reason) throw filteredReply(String(reason));
        break;
      }
      case 'error':
        throw part.error instanceof Error ? part.error : reportedError(part.error);
    }
  }

  #addContent(part: ContentPart): void {
    const isText = part.type.startsWith('text');
    const key = `${isText}:${part.id}`;
    const known = this.#openBlocks.get(key);
    const block = known ?? (isText ? { type: 'text', start: this.#text.length } : { type: 'reasoning', text: '' });
    if (!known) this.blocks.push(block);
    this.#openBlocks.set(key, block);
    // A signature may come with any part of its block.
    block.options = part.providerMetadata ?? block.options;
    if (part.type.endsWith('-end')) this.#openBlocks.delete(key);
    if (!('delta' in part)) return;
    if (block.type === 'reasoning') block.text += part.delta;
    else this.#text += part.delta;
  }

  #finished(): RawReply {
    const { unified = 'other', raw } = this.#finish?.finishReason ?? {};
    if (!this.#finish || (unified === 'other' && !raw))
      throw new ProviderError('The stream ended before the reply did.');
    if (unified === 'content-filter') throw filteredReply(raw ?? unified);
    const isEmpty = !this.#text && this.#calls.length === 0;
    // An empty reply that is cut short for want of context is an overflow.
    if (unified === 'error' || (isEmpty && raw?.includes('context'))) {
      throw new ProviderError(`The reply ended with ${unified}: ${raw}.`);
    }
    const { inputTokens, outputTokens } = this.#finish.usage;
    const usage = {
      input: inputTokens.total ?? 0,
      output: outputTokens.total ?? 0,
      cacheRead: inputTokens.cacheRead ?? 0,
      cacheWrite: inputTokens.cacheWrite ?? 0,
    };
    return { text: this.#text, calls: this.#calls, usage, truncated: unified === 'length' };
  }
}
