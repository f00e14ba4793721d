// How a file's bytes become lines. It is JavaScript because the thread that searches files needs it too.
import { decodeText } from '../documents/plain-text.js';

/**
 * Text is decoded as `read_file` does it. A zero byte marks a binary file, unless a UTF-16 byte order mark leads.
 * @param {Buffer} bytes
 */
export async function searchableText(bytes) {
  const isBinary = bytes.includes(0) && !/^(?:fffe|feff)/.test(bytes.toString('hex', 0, 2));
  return isBinary ? undefined : decodeText(bytes);
}

/** @param {string} text */
export function linesOf(text) {
  // Splitting at a plain string is several times faster.
  const lines = text.split(text.includes('\r') ? /\r?\n/ : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}
