// The thread in which a model's pattern runs, over names or over the lines of files.
import { closeSync, constants, fstatSync, openSync, readSync } from 'node:fs';
import { parentPort } from 'node:worker_threads';
import { linesOf, searchableText } from './file-text.js';

/**
 * @typedef {object} FileSearch
 * @property {RegExp} pattern
 * @property {string[]} paths Each is a name in a folder that is being held.
 * @property {number} maxBytes
 * @property {{ secrets: RegExp, mask: string }} hiding
 * @property {number} skip How many matches to count and leave out.
 * @property {number} most How many matches to give after those.
 *
 * @typedef {object} FileMatches
 * @property {{ file: number, line: number, text: string }[]} found
 * @property {number} count All matches, whether given or not.
 * @property {number} skipped Files that are binary, too large or gone.
 */

/**
 * Like `readAt`, it follows no link and waits for no pipe. It blocks, which for a small file is five times as fast.
 * @param {string} path
 * @param {number} maxBytes
 */
async function textAt(path, maxBytes) {
  let file;
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(file);
    if (!stats.isFile() || stats.size > maxBytes) return undefined;
    const bytes = Buffer.allocUnsafe(stats.size);
    return await searchableText(bytes.subarray(0, readSync(file, bytes, 0, stats.size, 0)));
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) closeSync(file);
  }
}

/**
 * Secrets are masked before the pattern sees them, or it could spell them out a letter at a time.
 * @param {FileSearch} search
 */
async function searchFiles({ pattern, paths, maxBytes, hiding, skip, most }) {
  /** @type {FileMatches} */
  const matches = { found: [], count: 0, skipped: 0 };
  for (const [file, path] of paths.entries()) {
    const content = await textAt(path, maxBytes);
    if (content === undefined) matches.skipped++;
    linesOf(content?.replace(hiding.secrets, hiding.mask) ?? '').forEach((text, index) => {
      if (pattern.test(text) && matches.count++ >= skip && matches.found.length < most)
        matches.found.push({ file, line: index + 1, text });
    });
    if (matches.found.length === most) break;
  }
  return matches;
}

/**
 * For each list, gives the indexes of the texts that match.
 * @param {{ pattern: RegExp, lists: string[][] }} question
 */
function matchLists({ pattern, lists }) {
  return lists.map((texts) => texts.flatMap((text, index) => (pattern.test(text) ? [index] : [])));
}

parentPort?.on('message', async (question) =>
  parentPort?.postMessage('paths' in question ? await searchFiles(question) : matchLists(question)),
);
