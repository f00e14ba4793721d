// Ollama's compatible endpoint cannot be given a context, and silently drops what does not fit. Its own endpoint can be
// told both, so requests and replies are translated to and from that.
import { endlessMessage, largestMessage } from '../../util/http.ts';
import type { Message } from '../model.ts';
import { type Prompt, ProviderError, type Target } from '../provider.ts';
import { legalArguments, legalName, legalText, ownReplay, toJson, userParts } from '../wire.ts';
import { encodeTools, type Replay } from './request.ts';

async function ollamaMessage(message: Message, model: string): Promise<object> {
  const { role } = message;
  if (role === 'user') {
    const parts = await userParts(message);
    const content = parts.flatMap((part) => ('text' in part ? part.text : [])).join('\n');
    return { role, content, images: parts.flatMap((part) => ('base64' in part ? part.base64 : [])) };
  }
  const content = legalText(message);
  if (role === 'tool') return { role, content, tool_name: legalName(message.name), tool_call_id: message.callId };
  const calls = message.calls.map(({ id, name, arguments: written }) => ({
    id,
    function: { name: legalName(name), arguments: JSON.parse(legalArguments(written)) },
  }));
  return { role, content, thinking: ownReplay<Replay>(message.replay, model)?.fields?.reasoning, tool_calls: calls };
}

export async function encodeOllamaRequest(target: Target, prompt: Prompt, contextTokens?: number): Promise<string> {
  const { system, effort, maxOutputTokens } = prompt;
  const messages = await Promise.all(prompt.messages.map((message) => ollamaMessage(message, target.model)));
  return toJson({
    model: target.modelId,
    truncate: false,
    shift: false,
    think: effort === 'xhigh' || effort === 'max' ? 'high' : effort,
    options: { num_ctx: contextTokens, num_predict: maxOutputTokens },
    tools: encodeTools(prompt),
    messages: system ? [{ role: 'system', content: system }, ...messages] : messages,
  });
}

function toEvent(line: string): string {
  const { error, message, done, done_reason, prompt_eval_count, eval_count } = JSON.parse(line);
  const delta = { content: message?.content, reasoning: message?.thinking, tool_calls: message?.tool_calls };
  const usage = done ? { prompt_tokens: prompt_eval_count, completion_tokens: eval_count } : undefined;
  const choice = { delta, finish_reason: done ? done_reason || 'stop' : undefined };
  return `data: ${JSON.stringify({ error, usage, choices: [choice] })}\n\n`;
}

/** Gives a function that turns Ollama's lines of JSON, as they arrive, into the events of a chat completion. */
export function ollamaTranslator(): (text: string) => string {
  let unfinished = '';
  return (text) => {
    const lines = text.split('\n');
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop() ?? '';
    if (unfinished.length > largestMessage) throw new ProviderError(endlessMessage);
    return lines.map((line) => (line.trim() ? toEvent(line) : '')).join('');
  };
}
