// Writes a chat completion request. A message is encoded once and then only joined, however long the chat grows.
import type { Json } from '../../util/json.ts';
import type { AssistantMessage, Message, ToolMessage, ToolSpec, UserMessage } from '../model.ts';
import type { Prompt, Target } from '../provider.ts';
import {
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

const encodedMessages = new WeakMap<Message, { model: string; quirks: Target['quirks']; json: string }>();
const encodedTools = new WeakMap<ToolSpec, string>();

function callId(id: string, { quirks }: Target): string {
  return quirks.has('short-call-ids') ? fingerprint(id, 9) : id;
}

function assistantJson(message: AssistantMessage, target: Target, replay?: Replay): string {
  const { quirks } = target;
  const calls = message.calls.map((call, index) => ({
    id: callId(call.id, target),
    type: 'function',
    function: { name: legalName(call.name), arguments: legalArguments(call.arguments) },
    extra_content:
      replay?.signed?.extras[index] ?? (index === 0 && quirks.has('signature-required') ? unsigned : undefined),
  }));
  return toJson({
    role: 'assistant',
    content: (replay?.inline ?? '') + legalText(message),
    ...(quirks.has('reasoning-required') && { reasoning_content: ' ' }),
    ...(!quirks.has('no-reasoning-echo') && replay?.fields),
    reasoning_details: replay?.signed?.details,
    tool_calls: calls.length > 0 ? calls : undefined,
  });
}

function plainJson(message: UserMessage | ToolMessage, target: Target): string {
  const answers = message.role === 'tool' ? callId(message.callId, target) : undefined;
  return toJson({ role: message.role, tool_call_id: answers, content: legalText(message) });
}

function messageJson(message: Message, target: Target, prefix: Prefix): string {
  const { model, quirks } = target;
  const replay = message.role === 'assistant' ? ownReplay<Replay>(message.replay, model) : undefined;
  if (message.role === 'assistant' && replay?.signed && replay.signed.prefix !== prefix.hash()) {
    return assistantJson(message, target);
  }
  const cached = encodedMessages.get(message);
  if (cached?.model === model && cached.quirks === quirks) return cached.json;
  const json = message.role === 'assistant' ? assistantJson(message, target, replay) : plainJson(message, target);
  encodedMessages.set(message, { model, quirks, json });
  return json;
}

/** Not cached, or every picture of every live chat would stay in memory. */
async function picturedJson(message: UserMessage): Promise<string> {
  const content = (await userParts(message)).map((part) =>
    'text' in part
      ? { type: 'text', text: part.text }
      : { type: 'image_url', image_url: { url: `data:${part.mediaType};base64,${part.base64}` } },
  );
  return toJson({ role: 'user', content });
}

function toolJson(tool: ToolSpec): string {
  const { name, description, parameters } = tool;
  const json =
    encodedTools.get(tool) ??
    toJson({ type: 'function', function: { name: legalName(name), description, parameters } });
  encodedTools.set(tool, json);
  return json;
}

export async function encodeRequest(target: Target, prompt: Prompt): Promise<{ body: string; prefix: Prefix }> {
  const { modelId, quirks } = target;
  const tools = prompt.tools?.length ? `"tools":[${prompt.tools.map(toolJson).join()}],` : '';
  const messages = prompt.system ? [toJson({ role: 'system', content: prompt.system })] : [];
  const prefix = startPrefix(tools, ...messages);
  for (const message of prompt.messages) {
    const json =
      message.role === 'user' && message.images?.length
        ? await picturedJson(message)
        : messageJson(message, target, prefix);
    messages.push(json);
    prefix.add(json);
  }
  const options = toJson({
    model: modelId,
    stream: true,
    stream_options: quirks.has('no-stream-options') ? undefined : { include_usage: true },
    reasoning_effort: prompt.effort,
    [quirks.has('max-completion-tokens') ? 'max_completion_tokens' : 'max_tokens']: prompt.maxOutputTokens,
  });
  // Messages go last, so that each request begins with the bytes of the one before.
  return { body: `${options.slice(0, -1)},${tools}"messages":[${messages.join()}]}`, prefix };
}
