// The library that reads Office files leaves things out: hidden rows, slide numbers, headers and comments. This makes
// a copy in which it will find them, and reads by itself what cannot be put there.
import { unzipSync, zipSync } from 'fflate';

/** @import { Limits } from './document-limits.js' */

/**
 * @typedef {object} Copy
 * @property {Uint8Array} content
 * @property {string[]} [sheets] A workbook's sheets, by name.
 * @property {[label: string, words: string][]} [asides] What stands outside the body.
 * @property {boolean} [wasHidden] Rows, columns or sheets were hidden, and are no longer.
 */

/** A character for private use, which opens each slide of the copy. */
export const slideMark = '\u{10fffd}';

const slideTitle = `<p:sp><p:nvSpPr><p:cNvPr id="0" name=""/><p:cNvSpPr/><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>${slideMark}</a:t></a:r></a:p></p:txBody></p:sp>`;
const pageTitle = `<draw:frame presentation:class="title"><draw:text-box><text:p>${slideMark}</text:p></draw:text-box></draw:frame>`;
const worksheets = /^xl\/worksheets\/[^/]+\.xml$/;
const slides = /^ppt\/slides\/[^/]+\.xml$/;

/** The XML files within a zip. */
class Parts {
  #isChanged = false;

  /** @param {Buffer} content @param {Limits} limits */
  constructor(content, { unpackedMiB }) {
    let room = unpackedMiB * 2 ** 20;
    this.original = content;
    this.files = unzipSync(content, {
      filter({ originalSize }) {
        room -= originalSize;
        if (room < 0) throw new Error('It is too large to copy.');
        return true;
      },
    });
  }

  /** @param {RegExp} names @returns {[name: string, xml: string][]} */
  #named(names) {
    const found = Object.entries(this.files).filter(([name]) => names.test(name));
    return found.map(([name, bytes]) => [name, new TextDecoder().decode(bytes)]);
  }

  /** The first group of each match. @param {RegExp} names @param {RegExp} pattern */
  find(names, pattern) {
    return this.#named(names).flatMap(([, xml]) => [...xml.matchAll(pattern)].map(([, found = '']) => found));
  }

  /** Tells whether there was a match. @param {RegExp} names @param {RegExp} pattern @param {string} replacement */
  replace(names, pattern, replacement) {
    const matching = this.#named(names).filter(([, xml]) => xml.search(pattern) >= 0);
    for (const [name, xml] of matching) this.files[name] = Buffer.from(xml.replace(pattern, replacement));
    this.#isChanged ||= matching.length > 0;
    return matching.length > 0;
  }

  get content() {
    return this.#isChanged ? zipSync(this.files, { level: 0 }) : this.original;
  }
}

/** @param {string} xml */
async function wordsIn(xml) {
  const spaced = xml.replace(/<w:instrText\b[^<]*|<\/(?:w|a|text):p>|<(?:w:tab|w:br|text:tab|text:s)\b[^>]*>/g, ' ');
  return (await import('html-to-text')).convert(spaced.replace(/<[^>]*>/g, ''), { wordwrap: false }).trim();
}

/** The same header often stands in several parts. @param {string} label @param {string[]} found */
async function asides(label, found) {
  const texts = new Set(await Promise.all(found.map(wordsIn)));
  return [...texts].filter(Boolean).map((words) => /** @type {[string, string]} */ ([label, words]));
}

/** @type {Record<string, (parts: Parts) => Promise<Omit<Copy, 'content'>>>} */
const formats = {
  docx: async (parts) => ({
    asides: [
      ...(await asides('Header', parts.find(/^word\/header\d*\.xml$/, /(<w:hdr\b.*)/gs))),
      ...(await asides('Footer', parts.find(/^word\/footer\d*\.xml$/, /(<w:ftr\b.*)/gs))),
      ...(await asides('Comment', parts.find(/^word\/comments\.xml$/, /(<w:comment .*?<\/w:comment>)/gs))),
    ],
  }),
  async odt(parts) {
    const comments = /<office:annotation[ >].*?(<text:p[ >].*?)<\/office:annotation>/gs;
    const found = [
      ...(await asides('Header', parts.find(/^styles\.xml$/, /<style:header>(.*?)<\/style:header>/gs))),
      ...(await asides('Footer', parts.find(/^styles\.xml$/, /<style:footer>(.*?)<\/style:footer>/gs))),
      ...(await asides('Comment', parts.find(/^content\.xml$/, comments))),
    ];
    // The library would run a comment, its author and its date into the sentence.
    parts.replace(/^content\.xml$/, comments, '');
    return { asides: found };
  },
  async xlsx(parts) {
    const hadRows = parts.replace(worksheets, /(<(?:\w+:)?(?:row|col)\b[^>]*) hidden="(?:1|true)"/g, '$1');
    const hadSheets = parts.replace(/^xl\/workbook\.xml$/, / state="(?:hidden|veryHidden)"/g, '');
    // A script's workbook holds formulas that were never worked out, whose cells would look empty.
    const unworked = /<c (r="\w+")(?: s="\d+")?><f>([^<]+)<\/f>(?:<v ?\/>|<v><\/v>)?<\/c>/g;
    parts.replace(worksheets, unworked, '<c $1 t="inlineStr"><is><t>=$2</t></is></c>');
    const names = parts.find(/^xl\/workbook\.xml$/, /<(?:\w+:)?sheet [^>]*?\bname="([^"]*)/g);
    const comments = parts.find(/^xl\/comments[^.]*\.xml$/, /<comment [^>]*?\bref="(.*?)<\/comment>/gs);
    return {
      wasHidden: hadRows || hadSheets,
      sheets: await Promise.all(names.map(wordsIn)),
      asides: await asides(
        'Comment',
        comments.map((comment) => comment.replace(/"[^>]*>/, ': ')),
      ),
    };
  },
  ods: async (parts) => ({
    sheets: await Promise.all(parts.find(/^content\.xml$/, /<table:table [^>]*?\btable:name="([^"]*)/g).map(wordsIn)),
  }),
  async pptx(parts) {
    parts.replace(slides, /<p:spTree>/, `$&${slideTitle}`);
    return {};
  },
  async odp(parts) {
    parts.replace(/^content\.xml$/, /<draw:page( [^>]*)?\/>/g, '<draw:page$1></draw:page>');
    parts.replace(/^content\.xml$/, /<draw:page(?: [^>]*)?>/g, `$&${pageTitle}`);
    return {};
  },
};

/** The byte and the bits that mark a row, a column or a sheet as hidden, by the type of its record. */
const hiddenFlags = new Map([
  [0x208, { at: 12, bits: 0x20 }],
  [0x7d, { at: 8, bits: 0x01 }],
  [0x85, { at: 4, bits: 0x03 }],
]);
const sheetRecord = 0x85;
/** cfb lists up to 128 sectors more than it writes, and the reader wants all of them to be there. */
const spareSectors = Buffer.alloc(128 * 512);

/** An .xls file is a series of records, each after its type and its length. @param {Buffer} content @returns {Promise<Copy>} */
async function copyOfOldWorkbook(content) {
  const { default: compound } = await import('cfb');
  const file = compound.read(Buffer.from(content), { type: 'buffer' });
  const stream = compound.find(file, '/Workbook');
  if (!stream) return { content };
  const records = Buffer.from(stream.content);
  const sheets = [];
  let wasHidden = false;
  for (let start = 0; start + 4 <= records.length; start += 4 + records.readUInt16LE(start + 2)) {
    const type = records.readUInt16LE(start);
    const flag = hiddenFlags.get(type);
    if (!flag) continue;
    const record = records.subarray(start + 4, start + 4 + records.readUInt16LE(start + 2));
    if (type === sheetRecord) sheets.push(record.toString(record[7] ? 'utf16le' : 'latin1', 8));
    const byte = record.readUInt8(flag.at);
    wasHidden ||= (byte & flag.bits) !== 0;
    record.writeUInt8(byte & ~flag.bits, flag.at);
  }
  if (!wasHidden) return { sheets, content };
  stream.content = records;
  return { sheets, wasHidden, content: Buffer.concat([compound.write(file, { type: 'buffer' }), spareSectors]) };
}

/** @param {Buffer} content @param {string} format The library's name for it. @param {Limits} limits @returns {Promise<Copy>} */
export async function copyOf(content, format, limits) {
  if (content.toString('latin1', 0, 2) !== 'PK') return format === 'xlsx' ? copyOfOldWorkbook(content) : { content };
  const complete = formats[format];
  if (!complete) return { content };
  const parts = new Parts(content, limits);
  return { ...(await complete(parts)), content: parts.content };
}
