// Makes text fit a number of bytes. A cut takes out the middle, since questions and errors tend to come last.

import { type Framed, frame, splitAtTags } from '../../session/frame.ts';
import { sum } from '../../util/lists.ts';

export const gap = '\n[…]\n';
/** Below this, a piece of text says too little to be worth its tags. */
const shortestPiece = 24;

export const bytesOf = (text: string): number => Buffer.byteLength(text);

/** The largest cap under which these sizes add up to at most `total`, so that only the biggest are cut. */
export function fairCap(sizes: readonly number[], total: number): number {
  let left = total;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (sizes.length - index));
    if (size > share) return share;
    left -= size;
  }
  return Infinity;
}

export function clip(text: string, bytes: number, tailShare = 1 / 3): string {
  if (bytesOf(text) <= bytes) return text;
  const room = Math.max(Math.floor(bytes) - bytesOf(gap), 0);
  const tailBytes = Math.floor(room * tailShare);
  const head = Buffer.from(text.slice(0, room)).subarray(0, room - tailBytes);
  const ending = Buffer.from(text.slice(Math.max(text.length - room, 0)));
  const tail = ending.subarray(ending.length - tailBytes);
  // Half a character decodes as U+FFFD.
  return `${head.toString().replace(/\ufffd$/, '')}${gap}${tail.toString().replace(/^\ufffd+/, '')}`;
}

/** Keeps every tag, so that no words change their speaker. If the tags alone are too much, all of it becomes data. */
export function clipFramed(text: Framed, bytes: number): Framed {
  if (bytesOf(text) <= bytes) return text;
  const parts = splitAtTags(text);
  const sizes = parts.filter((_, index) => index % 2 === 0).map(bytesOf);
  const cap = fairCap(sizes, bytes - (bytesOf(text) - sum(sizes)));
  if (cap >= shortestPiece) return parts.map((part, index) => (index % 2 ? part : clip(part, cap))).join('') as Framed;
  return clipFramed(frame('result', {}, text), Math.max(bytes, 4 * shortestPiece));
}
