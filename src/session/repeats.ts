// Finds the calls that a model has made before.

import { isDeepStrictEqual } from 'node:util';
import type { ToolCall, ToolMessage } from '../model/model.ts';
import { parseJson } from '../util/json.ts';
import { asMessage, isRequest } from './entry.ts';
import type { SessionState } from './state.ts';

/** The order of the arguments and the spaces between them do not count. */
export function isSameCall(a: ToolCall, b: ToolCall): boolean {
  const read = (call: ToolCall): unknown => parseJson(call.arguments) ?? call.arguments;
  return a.name === b.name && (a.arguments === b.arguments || isDeepStrictEqual(read(a), read(b)));
}

/** What this call gave each time in this turn, since someone last spoke. The oldest comes first. */
export function resultsOf({ history, turnStarts }: SessionState, call: ToolCall): ToolMessage[] {
  const recent = history.slice(Math.max(turnStarts.at(-1) ?? 0, history.findLastIndex(isRequest)));
  const made = recent.flatMap((message) => (message.role === 'assistant' ? message.calls : []));
  const ids = new Set(made.filter((each) => isSameCall(each, call)).map(({ id }) => id));
  return recent
    .map(asMessage)
    .filter((message): message is ToolMessage => message.role === 'tool' && ids.has(message.callId));
}
