// Looks for something in all that a file holds: its bytes, its text, and the files inside it, however they are nested.
import { archives, compressed, formatOf, office, readContent } from './document-formats.js';
import { problemOf, Unreadable } from './document-limits.js';
import { isUtf8Text } from './plain-text.js';

/** @import { Job, Sought } from './document-limits.js' */

const deepest = 8;

/** @param {string} text @param {Sought} sought */
function isInText(text, { pattern, letters }) {
  if (new RegExp(pattern).test(text)) return true;
  const bare = text.replace(/[^\p{L}\p{N}]+/gu, '').toLowerCase();
  return letters.some((each) => bare.includes(each));
}

/** @param {Buffer} content @param {Sought} sought */
function isInBytes(content, sought) {
  if (isUtf8Text(content)) return isInText(content.toString(), sought);
  // Without its zeros, UTF-16 reads as ASCII wherever it starts.
  const readings = [content.toString('latin1').replaceAll('\0', ''), content.toString('utf16le')];
  return readings.some((text) => new RegExp(sought.pattern).test(text));
}

/** A document gives its text as well as its parts, since a word may be split among them. @param {Buffer} content @param {Job} job */
async function* contentsOf(content, job) {
  const format = (await formatOf(content)) ?? '';
  const isOffice = office.test(format);
  if (compressed.test(format) || archives.test(format) || (isOffice && format !== 'rtf'))
    yield* await (await import('./archive-format.js')).unpackAll(content, job.limits);
  if (format === 'eml' || format === 'msg') {
    const { text, entries } = await (await import('./mail-format.js')).readMail(content, format);
    yield text;
    for (const entry of entries) yield await entry.read();
  }
  if (isOffice || format === 'cfb' || format === 'pdf') yield (await readContent(content, job)).text;
}

/** @param {Buffer} content @param {Sought} sought @param {Job} job @returns {Promise<boolean>} */
export async function search(content, sought, job, depth = 0) {
  if (depth > deepest) throw new Unreadable('expands');
  if (isInBytes(content, sought)) return true;
  try {
    for await (const part of contentsOf(content, job)) {
      if (typeof part === 'string' ? isInText(part, sought) : await search(part, sought, job, depth + 1)) return true;
    }
  } catch (error) {
    // What is encrypted or damaged shows nothing, but what is too large has not been searched.
    if (problemOf(error) === 'expands') throw error;
  }
  return false;
}
