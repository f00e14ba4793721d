// The thread in which a model's glob or pattern runs, over the names or the lines of files.
import { isAscii, isUtf8, transcode } from 'node:buffer';
import { parentPort } from 'node:worker_threads';
import { decodeText } from '../documents/plain-text.js';
import { bytesAt, filesIn } from './walk.js';

/**
 * @typedef {object} Search
 * @property {RegExp} pattern
 * @property {RegExp} clue Matches within every line that the pattern matches.
 * @property {RegExp} secrets
 * @property {string} mask
 * @property {number} maxBytes
 *
 * @typedef {object} Question
 * @property {import('./walk.js').Tree} tree
 * @property {Search} [search] Without it, the files are listed.
 * @property {number} skip How many results to leave out.
 * @property {number} most How many to give after those.
 *
 * @typedef {object} Answer
 * @property {{ name: string, line?: number, text?: string }[]} found
 * @property {number} skipped How many files or folders could not be looked into.
 */

/** How much of a line is given. */
const longestLine = 300;

/** A zero byte marks a binary file, unless a UTF-16 byte order mark leads. @param {Buffer} bytes */
const isText = (bytes) => !bytes.includes(0) || /^(?:fffe|feff)/.test(bytes.toString('hex', 0, 2));

/** Gives what `decodeText` would, several times as fast, or nothing if that takes more thought. @param {Buffer} bytes */
function quickText(bytes) {
  if (bytes.includes(0x1b)) return undefined;
  if (isAscii(bytes)) return bytes.toString('latin1');
  return isUtf8(bytes)
    ? transcode(bytes, 'utf8', 'utf16le')
        .toString('utf16le')
        .replace(/^\ufeff/, '')
    : undefined;
}

/**
 * @param {string} text
 * @param {Search} search
 */
function* matchesIn(text, { pattern, clue }) {
  let line = 1;
  let start = 0;
  clue.lastIndex = 0;
  for (let hit = clue.exec(text); hit && hit.index < text.length; hit = clue.exec(text)) {
    let end = text.indexOf('\n', start);
    for (; end >= 0 && end < hit.index; end = text.indexOf('\n', start)) {
      start = end + 1;
      line++;
    }
    const whole = end < 0 ? text.slice(start) : text.slice(start, text[end - 1] === '\r' ? end - 1 : end);
    const column = whole.search(pattern);
    if (column >= 0) yield { line, text: excerpt(whole, column) };
    if (end < 0) return;
    clue.lastIndex = end + 1;
  }
}

/**
 * A long line is cut around its match.
 * @param {string} line
 * @param {number} column
 */
function excerpt(line, column) {
  const start = line.length <= longestLine || column < longestLine / 2 ? 0 : column - longestLine / 3;
  const part = line.slice(start, start + longestLine).replace(/^[\udc00-\udfff]|[\ud800-\udbff]$/g, '');
  return `${start > 0 ? '…' : ''}${part}${start + longestLine < line.length ? '…' : ''}`;
}

/** @param {Question} question */
async function find({ tree, search, skip, most }) {
  /** @type {Answer} */
  const answer = { found: [], skipped: 0 };
  let count = 0;
  /** Says whether the page is full. @param {Answer['found'][number]} result */
  const add = (result) => count++ >= skip && answer.found.push(result) === most;
  for (const { name, path } of filesIn(tree)) {
    if (path && !search) {
      if (add({ name })) return answer;
      continue;
    }
    const bytes = path && search && bytesAt(path, search.maxBytes, isText);
    const text = bytes && isText(bytes) ? (quickText(bytes) ?? (await decodeText(bytes).catch(() => {}))) : undefined;
    if (!search || text === undefined) {
      answer.skipped++;
      continue;
    }
    // Secrets are masked before the pattern sees them, or it could spell them out a letter at a time.
    for (const match of matchesIn(text.replace(search.secrets, search.mask), search))
      if (add({ name, ...match })) return answer;
  }
  return answer;
}

parentPort?.on('message', async (question) => parentPort?.postMessage(await find(question)));
