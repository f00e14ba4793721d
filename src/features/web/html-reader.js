// Reads a page from its input, and prints its title and its text, marked up a little like Markdown, as JSON.
import { json } from 'node:stream/consumers';
import { convert } from 'html-to-text';

/** @typedef {import('html-to-text').FormatCallback} Format */

const { html, url, characters } = /** @type {{ html: string, url: string, characters: number }} */ (
  await json(process.stdin)
);

const unseen = ['head', 'title', 'script', 'style', 'svg', 'template', 'iframe', 'select', 'button', '[hidden]'];
const furniture = ['nav', '[role=navigation]'];
const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];

/** @type {Record<string, Format>} */
const formatters = {
  heading(element, walk, builder) {
    builder.openBlock({ leadingLineBreaks: 2 });
    builder.addInline(`${'#'.repeat(Number(element.name?.[1]))} `);
    walk(element.children, builder);
    builder.closeBlock({ trailingLineBreaks: 2 });
  },
  link(element, walk, builder) {
    const href = element.attribs.href ?? '#';
    const target = href.startsWith('#') ? null : URL.parse(href, url);
    walk(element.children, builder);
    if (target && /^(https?|mailto):$/.test(target.protocol)) builder.addInline(` (${target.href})`);
  },
  picture(element, _, builder) {
    if (element.attribs.alt?.trim()) builder.addInline(`[image: ${element.attribs.alt}]`);
  },
  // The library's own tables pad every cell to its column's width, which costs tokens.
  cell(element, walk, builder) {
    builder.addInline(' | ');
    walk(element.children, builder);
  },
};

const line = { format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } };
const selectors = [
  ...[...unseen, ...furniture].map((selector) => ({ selector, format: 'skip' })),
  ...headings.map((selector) => ({ selector, format: 'heading' })),
  ...['td', 'th'].map((selector) => ({ selector, format: 'cell' })),
  ...['tr', 'dt', 'dd', 'caption', 'figcaption', 'summary'].map((selector) => ({ selector, ...line })),
  { selector: 'a', format: 'link' },
  { selector: 'img', format: 'picture' },
  { selector: 'hr', format: 'blockString', options: { string: '---' } },
];

/** @param {string} selector @param {boolean} orAll */
function textIn(selector, orAll = false) {
  const baseElements = { selectors: [selector], returnDomByDefault: orAll };
  return convert(html, { wordwrap: false, baseElements, selectors, formatters }).trim();
}

const [, title = ''] = /<title\b[^<>]*>([^<]{0,1000})/i.exec(html) ?? [];
const main = /<main\b/i.test(html) ? textIn('main') : '';
const text = (main || textIn('body', true)).slice(0, characters);
process.stdout.write(JSON.stringify({ title: convert(title, { wordwrap: false }), text }));
