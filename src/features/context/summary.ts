// The side request that summarises old messages. They go as one text, so that any part of them is a legal request.

import type { Core } from '../../core.ts';
import { ModelError } from '../../model/errors.ts';
import type { Message, ModelReply } from '../../model/model.ts';
import { bytesPerToken } from '../../model/reply.ts';
import { type Framed, frame } from '../../session/frame.ts';
import type { Scope } from '../../session/hooks.ts';
import { fallbackModels, model } from '../../session/settings.ts';
import { sum } from '../../util/lists.ts';
import { bytesOf, clip, clipFramed, fairCap } from '../output/clip.ts';
import { isSummary, compactionPrompts as prompts } from './prompts.ts';

const longestToolText = 3000;
/** Rather than cut every message below this, the oldest are left out. */
const shortestLine = 600;
const smallestTranscript = 2000;
const tokensPerWord = 2;

function lineOf(message: Message): Framed {
  if (message.role === 'user') return message.text as Framed;
  if (message.role === 'tool') return frame('result', { tool: message.name }, clip(message.text, longestToolText));
  const calls = message.calls.map((call) => `[calls ${call.name} ${clip(call.arguments, longestToolText)}]`);
  return frame('message', { own: true }, [message.text, ...calls].filter(Boolean).join('\n'));
}

/** An earlier summary stands for the most, so it has first call on the bytes. */
function transcriptOf(messages: readonly Message[], bytes: number): Framed[] {
  const earlier = messages.filter(isSummary).map((message) => clipFramed(lineOf(message), bytes / 2));
  const room = bytes - sum(earlier.map(bytesOf));
  const lines = messages.filter((message) => !isSummary(message)).map(lineOf);
  let used = 0;
  const lastLeftOut = lines.findLastIndex((line) => {
    used += Math.min(bytesOf(line), shortestLine);
    return used > room;
  });
  const newest = lines.slice(lastLeftOut + 1);
  const cap = fairCap(newest.map(bytesOf), room);
  return [...earlier, ...newest.map((line) => clipFramed(line, cap))];
}

/** Asks again with half the transcript while the request overflows. Gives nothing if the model cannot be had. */
export async function summarise(
  core: Core,
  scope: Scope,
  messages: readonly Message[],
  tokens: { transcript: number; summary: number },
): Promise<ModelReply | undefined> {
  const transcript = transcriptOf(messages, tokens.transcript * bytesPerToken);
  try {
    return await core.models.generate({
      model: scope.settings.get(model),
      fallbacks: scope.settings.get(fallbackModels),
      system: prompts.system(Math.ceil(tokens.summary / tokensPerWord)),
      messages: [{ role: 'user', text: prompts.request(transcript) }],
      signal: scope.signal,
    });
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    const half = sum(transcript.map(bytesOf)) / 2;
    if (error.failure !== 'overflow' || half < smallestTranscript) return undefined;
    const halved = half / bytesPerToken;
    return summarise(core, scope, messages, { transcript: halved, summary: Math.min(tokens.summary, halved / 2) });
  }
}
