// Normalises a provider's raw reply: call ids become unique, tool names are restored, and missing usage is estimated.
import { randomUUID } from 'node:crypto';
import {
  type AssistantMessage,
  type Message,
  type ModelReply,
  mostCallsPerReply,
  type ToolCall,
  type ToolSpec,
  type Usage,
} from './model.ts';
import type { Prompt, RawReply } from './provider.ts';
import { legalName } from './wire.ts';

const longestCallId = 40;
export const bytesPerToken = 4;
const tokensPerImage = 1000;

/** Open models leak their template into names, as in `functions.recall` or `recall<|channel|>commentary`. */
function toolNamed(written: string, tools: readonly ToolSpec[]): string {
  const bare = written.replace(/^functions\.|<\|.*/gs, '').trim();
  return tools.find(({ name }) => [written, bare].includes(legalName(name)))?.name ?? (bare || 'unnamed');
}

/** Some servers count ids from zero in each reply, and others refuse a history in which an id repeats. */
function tidyCalls(calls: ToolCall[], { messages, tools = [] }: Prompt): ToolCall[] {
  if (calls.length === 0) return calls;
  const taken = new Set(messages.flatMap((message) => (message.role === 'tool' ? message.callId : [])));
  // One call too many is kept, so that its refusal tells the model of the limit.
  return calls.slice(0, mostCallsPerReply + 1).map((call) => {
    const isUsable = /^[!-~]+$/.test(call.id) && call.id.length <= longestCallId && !taken.has(call.id);
    const id = isUsable ? call.id : `call_${randomUUID().replaceAll('-', '')}`;
    taken.add(id);
    return { id, name: toolNamed(call.name, tools), arguments: call.arguments.trim() || '{}' };
  });
}

export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / bytesPerToken);
}

export function tokensOf(message: Message): number {
  if (message.role === 'assistant') return tokensIn(message.text + JSON.stringify(message.calls));
  return tokensIn(message.text) + (message.role === 'user' ? (message.images?.length ?? 0) * tokensPerImage : 0);
}

export function estimateUsage({ system, tools = [], messages }: Prompt, output: number): Usage {
  const input = messages.reduce((sum, message) => sum + tokensOf(message), tokensIn(system + JSON.stringify(tools)));
  return { input, output, cacheRead: 0, cacheWrite: 0 };
}

export function toReply(
  model: string,
  prompt: Prompt,
  { text, calls, replay, usage, truncated }: RawReply,
): ModelReply {
  const message: AssistantMessage = { role: 'assistant', text, calls: tidyCalls(calls, prompt) };
  if (replay) message.replay = replay;
  return {
    model,
    message,
    usage: usage?.input ? usage : estimateUsage(prompt, tokensOf(message)),
    ...(truncated && { truncated }),
  };
}
