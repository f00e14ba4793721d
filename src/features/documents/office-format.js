// Reads Word, Excel and PowerPoint files old and new, OpenDocument, RTF and EPUB as Markdown.
import { formatFromBytes, initSync, toDocument, toMarkdownBytes } from '@firecrawl/anydoc-wasm';
import { Unreadable } from './document-limits.js';
import { wasmOf } from './wasm.js';

/** @import { Content, Job, Problem } from './document-limits.js' */

initSync({ module: wasmOf('@firecrawl/anydoc-wasm/anydoc_wasm_bg.wasm') });

/** @type {Record<string, Problem>} */
const problems = { encrypted: 'encrypted', resourceLimit: 'expands' };

/** Less text than this beside pictures is taken for their captions. */
const captionCharacters = 200;

/** @param {Buffer} content */
function markdownOf(content) {
  try {
    return toMarkdownBytes(content).trim();
  } catch (error) {
    // A new Office file with a password is wrapped in the old formats' container, and shows no format of its own.
    const isWrapped = content.includes('EncryptedPackage', 0, 'utf16le');
    throw new Unreadable(isWrapped ? 'encrypted' : (problems[Object(error).code] ?? 'damaged'));
  }
}

/** The library leaves out a Word file's headers and footers, and the name of a workbook's only sheet. */
const omissions = {
  docx: {
    parts: /^word\/(?:header|footer)\d*\.xml$/,
    words: /<w:t(?: [^>]*)?>([^<]*)|<\/w:p>/g,
    label: 'Header and footer',
  },
  xlsx: { parts: /^xl\/workbook\.xml$/, words: /<(?:\w+:)?sheet [^>]*?\bname="([^"]*)/g, label: 'Sheet' },
  ods: { parts: /^content\.xml$/, words: /<table:table [^>]*?\btable:name="([^"]*)/g, label: 'Sheet' },
};

/** @param {Buffer} content @param {string} text @param {Job} job */
async function omittedFrom(content, text, { limits }) {
  const omission = omissions[/** @type {keyof typeof omissions} */ (formatFromBytes(content))];
  const hasSheetNames = omission?.label === 'Sheet' && text.startsWith('## ');
  if (!omission || hasSheetNames || content.toString('latin1', 0, 2) !== 'PK') return '';
  const { entriesOf } = await import('./archive-format.js');
  const found = new Set();
  for (const entry of (await entriesOf(content, limits)).filter(({ name }) => omission.parts.test(name))) {
    const matches = [...(await entry.read()).toString().matchAll(omission.words)];
    if (omission.label === 'Sheet' && matches.length > 1) return '';
    found.add(
      matches
        .map(([, words = ' ']) => words)
        .join('')
        .trim(),
    );
  }
  const words = [...found].join(' ').trim();
  return words && `[${omission.label}: ${(await import('html-to-text')).convert(words, { wordwrap: false })}]\n\n`;
}

/** People paste scans and screenshots into an otherwise empty document. @param {Buffer} content @param {Job} job */
async function picturesIn(content, { limits }) {
  const assets = toDocument(content).assets.filter(({ mediaType }) => /^image\/(?:png|jpeg|gif)/.test(mediaType));
  if (assets.length === 0) return [];
  const { fitPictures } = await import('./picture-format.js');
  return assets.slice(0, limits.pictures).flatMap(({ data, mediaType }) => {
    try {
      return fitPictures(data, mediaType.slice('image/'.length), 1);
    } catch {
      // One damaged picture does not spoil the document.
      return [];
    }
  });
}

/** @param {Buffer} content @param {Job} job @returns {Promise<Content>} */
export async function readOffice(content, job) {
  const text = markdownOf(content);
  const omitted = await omittedFrom(content, text, job).catch(() => '');
  return { text: omitted + text, pictures: text.length < captionCharacters ? await picturesIn(content, job) : [] };
}
