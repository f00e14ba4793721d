// Writes a chat completion request.
import type { Json } from '../../util/json.ts';
import type { AssistantMessage, Message, UserMessage } from '../model.ts';
import { outputLimit, type Prompt, type Target } from '../provider.ts';
import {
  cachePoints,
  fingerprint,
  legalArguments,
  legalName,
  legalText,
  ownReplay,
  type Prefix,
  startPrefix,
  toJson,
  userParts,
} from '../wire.ts';

export type Replay = {
  model: string;
  /** Reasoning, under the field name that the server used. */
  fields?: Record<string, string>;
  /** Reasoning that came at the start of the text, with its tags. */
  inline?: string;
  signed?: {
    prefix: string;
    /** OpenRouter's `reasoning_details`. */
    details?: Json[];
    /** Gemini's `extra_content`, for each call. */
    extras: Json[];
  };
};

/** Gemini takes this for a call that it did not sign. */
const unsigned = { google: { thought_signature: 'skip_thought_signature_validator' } };

function callId(id: string, { quirks }: Target): string {
  return quirks.has('short-call-ids') ? fingerprint(id, 9) : id;
}

function assistantMessage(message: AssistantMessage, target: Target, prefix: Prefix): object {
  const { model, quirks } = target;
  const own = ownReplay<Replay>(message.replay, model);
  const replay = own?.signed && own.signed.prefix !== prefix.hash() ? undefined : own;
  const calls = message.calls.map((call, index) => ({
    id: callId(call.id, target),
    type: 'function',
    function: { name: legalName(call.name), arguments: legalArguments(call.arguments) },
    extra_content:
      replay?.signed?.extras[index] ?? (index === 0 && quirks.has('signature-required') ? unsigned : undefined),
  }));
  return {
    role: 'assistant',
    content: (replay?.inline ?? '') + legalText(message),
    ...(quirks.has('reasoning-required') && { reasoning_content: ' ' }),
    ...(!quirks.has('no-reasoning-echo') && replay?.fields),
    reasoning_details: replay?.signed?.details,
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

async function picturedMessage(message: UserMessage): Promise<object> {
  const content = (await userParts(message)).map((part) =>
    'text' in part
      ? { type: 'text', text: part.text }
      : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.base64}` } },
  );
  return { role: 'user', content };
}

function textMessage(message: Message, target: Target, prefix: Prefix): object {
  if (message.role === 'assistant') return assistantMessage(message, target, prefix);
  const answers = message.role === 'tool' ? callId(message.callId, target) : undefined;
  return { role: message.role, tool_call_id: answers, content: legalText(message) };
}

export function encodeTools({ tools = [] }: Prompt): object[] {
  return tools.map(({ name, description, parameters }) => ({
    type: 'function',
    function: { name: legalName(name), description, parameters },
  }));
}

/** Claude caches only what is marked, and a mark goes on a part of a message. */
function markForCache(messages: { role?: unknown; content?: unknown }[]): object[] {
  const marked = cachePoints(messages);
  return messages.map((message, index) => {
    const { content } = message;
    if (!marked.includes(index) || !content) return message;
    const parts = Array.isArray(content) ? content : [{ type: 'text', text: content }];
    return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: 'ephemeral' } }) };
  });
}

export async function encodeRequest(target: Target, prompt: Prompt): Promise<{ body: string; prefix: Prefix }> {
  const { modelId, quirks } = target;
  const tools = encodeTools(prompt);
  const messages: object[] = prompt.system ? [{ role: 'system', content: prompt.system }] : [];
  // Stored signatures name the hash of exactly these bytes.
  const prefix = startPrefix(...(tools.length > 0 ? ['"tools":', tools, ','] : []), ...messages);
  for (const message of prompt.messages) {
    const hasImages = message.role === 'user' && message.images?.length;
    const sent = hasImages ? await picturedMessage(message) : textMessage(message, target, prefix);
    messages.push(sent);
    prefix.add(sent);
  }
  // Left unsaid, OpenRouter sets aside the price of the model's longest reply, which a small balance cannot cover.
  const maxTokens = prompt.maxOutputTokens ?? (target.facts.server === 'openrouter' ? outputLimit(target) : undefined);
  const needsMarks = /^~?anthropic\//.test(modelId) && !quirks.has('no-cache-marks');
  const body = toJson({
    model: modelId,
    stream: true,
    stream_options: quirks.has('no-stream-options') ? undefined : { include_usage: true },
    reasoning_effort: prompt.effort,
    [quirks.has('max-completion-tokens') ? 'max_completion_tokens' : 'max_tokens']: maxTokens,
    tools: tools.length > 0 ? tools : undefined,
    // Messages go last, so that each request begins with the bytes of the one before.
    messages: needsMarks ? markForCache(messages) : messages,
  });
  return { body, prefix };
}
