// Picks the reader for a file by its bytes, because QQ gives no media type and elsewhere the sender chooses it.
import { Unreadable } from './document-limits.js';
import { decodeText, textualFormatOf } from './plain-text.js';

/** @import { Content, Entry, Job } from './document-limits.js' */

export const office = /^(?:(?:doc|dot|xls|xlt|ppt|pps|pot)[xm]|o[dt][tsp]|epub|rtf)$/;
const pictures = /^(?:jpg|a?png|gif|webp|heic|avif|jxl|jp2|tif|bmp|dng|psd)$/;
export const archives = /^(?:zip|7z|rar|tar|jar|apk|cab)$/;
export const compressed = /^(?:(?:tar\.)?gz|bz2|xz|zst)$/;
const mostWrappers = 3;

/** @param {Buffer} content */
export async function formatOf(content) {
  const textual = textualFormatOf(content);
  if (textual) return textual;
  // Some signatures are two letters, with which a text may start by chance.
  const opening = content.subarray(0, 4096);
  if (/^(?:fffe|feff)/.test(opening.toString('hex', 0, 2)) || opening.every((byte) => byte > 6)) return undefined;
  const { fileTypeFromBuffer } = await import('file-type-21');
  const type = await fileTypeFromBuffer(content);
  // Outlook's messages and the old Office formats share one container.
  return type?.ext === 'cfb' && content.includes('__substg1.0_', 0, 'utf16le') ? 'msg' : type?.ext;
}

/** @param {Buffer} content @param {Job} job @returns {Promise<Content>} */
export async function readContent(content, job, wrappers = 0) {
  const format = (await formatOf(content)) ?? '';
  if (compressed.test(format)) {
    if (wrappers === mostWrappers) throw new Unreadable('expands');
    const { decompress } = await import('./archive-format.js');
    return readContent(await decompress(content, job.limits), job, wrappers + 1);
  }
  if (archives.test(format)) {
    const { entriesOf } = await import('./archive-format.js');
    const entries = await entriesOf(content, job.limits);
    if (entries.length > 0 && entries.every(({ isEncrypted }) => isEncrypted)) throw new Unreadable('encrypted');
    return job.entry ? readEntry(entries, job) : { text: listOf('An archive. Its files', entries), hasMore: true };
  }
  if (format === 'eml' || format === 'msg') {
    const { text, entries } = await (await import('./mail-format.js')).readMail(content, format);
    if (job.entry) return readEntry(entries, job);
    return entries.length > 0 ? { text: `${text}\n\n${listOf('Attachments', entries)}`, hasMore: true } : { text };
  }
  if (job.entry) throw new Unreadable('noEntry');
  if (format === 'pgp') throw new Unreadable('encrypted');
  if (format === 'pdf') return (await import('./pdf-format.js')).readPdf(content, job);
  if (format === 'cfb' || office.test(format)) return (await import('./office-format.js')).readOffice(content, job);
  if (pictures.test(format)) return (await import('./picture-format.js')).readPicture(content, format, job);
  const text = format && format !== 'xml' ? undefined : await decodeText(content);
  if (text === undefined) throw new Unreadable('unknown', format);
  return { text };
}

/** @param {string} title @param {Entry[]} entries */
function listOf(title, entries) {
  const lines = entries.map(
    ({ name, bytes, isEncrypted }) => `${name} (${bytes} bytes${isEncrypted ? ', encrypted' : ''})`,
  );
  return [`[${title}, each of which can be read by giving its name as entry:]`, ...lines].join('\n');
}

/** @param {Entry[]} entries @param {Job} job */
async function readEntry(entries, { entry: wanted = '', ...job }) {
  const entry =
    entries.find(({ name }) => name === wanted) ?? entries.find(({ name }) => wanted.startsWith(`${name}/`));
  if (!entry) throw new Unreadable('noEntry');
  if (entry.isEncrypted) throw new Unreadable('encrypted');
  if (entry.bytes > job.limits.unpackedMiB * 2 ** 20) throw new Unreadable('expands');
  return readContent(await entry.read(), { ...job, entry: wanted.slice(entry.name.length + 1) });
}
