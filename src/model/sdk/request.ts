// Writes a prompt in the AI SDK's terms.
import type {
  LanguageModelV3FunctionTool,
  LanguageModelV3Message,
  LanguageModelV3ToolCallPart,
  SharedV3ProviderOptions,
} from '@ai-sdk/provider';
import type { AssistantMessage, Message, ToolCall } from '../model.ts';
import type { Prompt } from '../provider.ts';
import {
  cachePoints,
  legalArguments,
  legalName,
  legalText,
  ownReplay,
  type Prefix,
  startPrefix,
  toJson,
  userParts,
} from '../wire.ts';
import type { Vendor } from './vendors.ts';

/** One block of a reply. Text and calls are kept in the message, so their blocks only say where they stood. */
export type Block = { options?: SharedV3ProviderOptions } & (
  | { type: 'reasoning'; text: string }
  | { type: 'text'; start: number }
  | { type: 'call'; index: number }
);

export type Replay = { model: string; prefix: string; blocks: Block[] };

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number];

function callPart({ id, name, arguments: written }: ToolCall): LanguageModelV3ToolCallPart {
  const input: unknown = JSON.parse(legalArguments(written));
  return { type: 'tool-call', toolCallId: legalName(id), toolName: legalName(name), input };
}

function textParts(text: string): AssistantPart[] {
  return /\S/.test(text) ? [{ type: 'text', text }] : [];
}

/** Signatures hold only if the blocks go back in the order in which they came. */
function replayedParts({ text, calls }: AssistantMessage, blocks: Block[]): AssistantPart[] {
  function partsOf(block: Block, position: number): AssistantPart[] {
    if (block.type === 'reasoning') return [{ type: 'reasoning', text: block.text }];
    if (block.type === 'call') return calls.slice(block.index, block.index + 1).map(callPart);
    const next = blocks.slice(position + 1).find((later) => later.type === 'text');
    return textParts(text.slice(block.start, next?.start));
  }
  return blocks.flatMap((block, position) =>
    partsOf(block, position).map((part) => ({ ...part, providerOptions: block.options })),
  );
}

function assistantParts(message: AssistantMessage, model: string, prefix: Prefix): AssistantPart[] {
  const replay = ownReplay<Replay>(message.replay, model);
  const saysSomething = message.calls.length > 0 || /\S/.test(message.text);
  if (saysSomething && replay?.prefix === prefix.hash()) return replayedParts(message, replay.blocks);
  return [...textParts(legalText(message)), ...message.calls.map(callPart)];
}

async function sdkMessage(message: Message, model: string, prefix: Prefix): Promise<LanguageModelV3Message> {
  if (message.role === 'assistant') return { role: 'assistant', content: assistantParts(message, model, prefix) };
  if (message.role === 'tool') {
    const output = { type: message.isError ? 'error-text' : 'text', value: legalText(message) } as const;
    const call = { toolCallId: legalName(message.callId), toolName: legalName(message.name) };
    return { role: 'tool', content: [{ type: 'tool-result', ...call, output }] };
  }
  const content = (await userParts(message)).map((part) =>
    'text' in part
      ? ({ type: 'text', text: part.text } as const)
      : ({ type: 'file', mediaType: part.mediaType, data: part.base64 } as const),
  );
  return { role: 'user', content };
}

/** Gemini wants a reply's results together in one message, in the order of the calls. */
function groupResults(messages: LanguageModelV3Message[]): LanguageModelV3Message[] {
  const callIdOf = (part: object): unknown => Object(part).toolCallId;
  const grouped: LanguageModelV3Message[] = [];
  for (const message of messages) {
    const [asked, last] = [grouped.at(-2), grouped.at(-1)];
    if (message.role === 'tool' && last?.role === 'tool' && asked?.role === 'assistant') {
      const order = asked.content.map(callIdOf);
      last.content.push(...message.content);
      last.content.sort((a, b) => order.indexOf(callIdOf(a)) - order.indexOf(callIdOf(b)));
    } else grouped.push(message);
  }
  return grouped;
}

function markForCache(messages: LanguageModelV3Message[], mark: Vendor['cacheMark']): LanguageModelV3Message[] {
  const marked = cachePoints(messages);
  return messages.map((message, index) => (marked.includes(index) ? { ...message, providerOptions: mark } : message));
}

export async function encodePrompt(
  model: string,
  { system, messages, tools = [] }: Prompt,
  vendor: Vendor,
): Promise<{ prompt: LanguageModelV3Message[]; tools: LanguageModelV3FunctionTool[]; prefix: Prefix }> {
  const prefix = startPrefix();
  // Encoding and parsing again replaces lone surrogates, which servers refuse.
  function sent<Value>(value: Value): Value {
    const json = toJson(value);
    prefix.add(json);
    return JSON.parse(json);
  }
  const sdkTools = tools.map(({ name, description, parameters }) =>
    sent<LanguageModelV3FunctionTool>({
      type: 'function',
      name: legalName(name),
      description,
      inputSchema: Object(parameters),
      ...vendor.toolDefaults,
    }),
  );
  const encoded: LanguageModelV3Message[] = system ? [sent({ role: 'system', content: system })] : [];
  for (const message of messages) encoded.push(sent(await sdkMessage(message, model, prefix)));
  return { prompt: markForCache(groupResults(encoded), vendor.cacheMark), tools: sdkTools, prefix };
}
