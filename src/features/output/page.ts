// Reads one page of a file that may be very large and still growing.
import { open } from 'node:fs/promises';

/** How far a page's edge may move to get past a character or a secret. */
const margin = 4096;

export interface Page {
  text: string;
  start: number;
  end: number;
  size: number;
}

/** The first place from `at` that is inside neither a character nor a secret: half a secret would not be masked. */
function cleanEdge(bytes: Buffer, at: number, mask: (text: string) => string): number {
  const masked = (from: number, to: number): string => mask(bytes.toString('utf8', Math.max(from, 0), to));
  const whole = masked(at - margin, at + margin);
  for (let edge = at; edge < Math.min(at + margin, bytes.length); edge++) {
    if (masked(at - margin, edge) + masked(edge, at + margin) === whole) return edge;
  }
  return Math.min(at + margin, bytes.length);
}

/** A negative offset counts from the end. */
export async function readPage(
  path: string,
  offset: number,
  length: number,
  mask: (text: string) => string,
): Promise<Page> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const wanted = offset < 0 ? Math.max(size + offset, 0) : Math.min(offset, size);
    const base = Math.max(wanted - margin, 0);
    const buffer = Buffer.alloc(Math.min(length + 2 * margin, size - base));
    const bytes = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, base)).bytesRead);
    const start = cleanEdge(bytes, wanted - base, mask);
    const end = cleanEdge(bytes, Math.max(wanted - base + length, start), mask);
    return { text: bytes.toString('utf8', start, end), start: base + start, end: base + end, size };
  } finally {
    await file.close();
  }
}
