// Joins streamed pieces into tool calls. Servers leave out indexes and ids, or give every call the same ones.
import { type Json, parseJson } from '../../util/json.ts';
import type { ToolCall } from '../model.ts';

export interface CallDelta {
  index?: number | null;
  id?: unknown;
  function?: { name?: unknown; arguments?: unknown } | null;
  extra_content?: Json;
}

export interface PartialCall extends ToolCall {
  index?: number | null;
  extra?: Json;
}

export function stringIn(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

function isWhole(written: string): boolean {
  return written.trimEnd().endsWith('}') && parseJson(written) !== undefined;
}

/** Only a piece with a name can begin another call at the same index, though some servers repeat it in every piece. */
function beginsAnother(piece: ToolCall, open: PartialCall): boolean {
  if (!piece.name || !open.name) return false;
  if (piece.name !== open.name || (piece.id && piece.id !== open.id)) return true;
  return (piece.arguments ? piece.arguments.startsWith('{') : !piece.id) && isWhole(open.arguments);
}

export function addCallDelta(calls: PartialCall[], { index, id, function: called, extra_content }: CallDelta): void {
  const written = called?.arguments ?? '';
  const piece = {
    id: stringIn(id),
    name: stringIn(called?.name),
    arguments: typeof written === 'string' ? written : JSON.stringify(written),
  };
  const candidates = calls.filter((call) => (call.index ?? null) === (index ?? null));
  const open = candidates.findLast((call) => piece.id && call.id === piece.id) ?? candidates.at(-1);
  if (!open || beginsAnother(piece, open)) {
    calls.push({ ...piece, index, extra: extra_content });
    return;
  }
  open.id ||= piece.id;
  open.name ||= piece.name;
  // Some servers open a call with `{}` and stream its real arguments afterwards.
  open.arguments = open.arguments === '{}' && piece.arguments ? piece.arguments : open.arguments + piece.arguments;
  open.extra ??= extra_content;
}
