// Reads Word, Excel and PowerPoint files old and new, OpenDocument, RTF and EPUB as Markdown.
import { formatFromBytes, initSync, toDocument, toMarkdownBytes } from '@firecrawl/anydoc-wasm';
import { Unreadable } from './document-limits.js';
import { copyOf, slideMark } from './office-copy.js';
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

/** @param {string} text */
function withSlideNumbers(text) {
  let number = 0;
  return text.replace(new RegExp(`(?:#+ )?${slideMark}`, 'g'), () => `[Slide ${++number}]`);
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
  // What is wrong with a file that cannot be copied is left to the library to say.
  const copy = await copyOf(content, formatFromBytes(content) ?? '', job.limits).catch(() => undefined);
  const { sheets = [], asides = [], wasHidden } = copy ?? {};
  const body = markdownOf(copy ? Buffer.from(copy.content) : content);
  const text = [
    wasHidden && '[Rows, columns or sheets that the file hides or filters out are included.]',
    // The library names the sheets only if there are several.
    sheets.length === 1 && `## ${sheets[0]}`,
    ...asides.map(([label, words]) => `[${label}: ${words}]`),
    withSlideNumbers(body),
  ];
  const isBare = body.replaceAll(`## ${slideMark}`, '').replace(/\n+/g, '\n').length < captionCharacters;
  return { text: text.filter(Boolean).join('\n\n'), pictures: isBare ? await picturesIn(content, job) : [] };
}
