// Turns elements into text that is marked up a little like Markdown.
import { convert } from 'html-to-text';
import { all, lengthOf, proseIn, removeAll } from './html-page.js';

/** @typedef {import('html-to-text').FormatCallback} Format */
/** @typedef {import('./html-page.js').Element} Element */

/** Addresses within sentences may take this many characters, and beyond that this share of the text so far. */
const addressAllowance = 3000;
const addressShare = 0.15;

const headings = ['h1', 'h2', 'h3', 'h4', 'h5', 'h6'];
const blocks = ['p', 'li', 'td', 'th', 'dt', 'dd', 'div', 'body', ...headings].join();

/** @type {Record<string, Format>} */
const formatters = {
  heading(element, walk, builder) {
    builder.openBlock({ leadingLineBreaks: 2 });
    builder.addInline(`${'#'.repeat(Number(element.name?.[1]))} `);
    walk(element.children, builder);
    builder.closeBlock({ trailingLineBreaks: 2 });
  },
  link(element, walk, builder) {
    walk(element.children, builder);
    if (element.attribs.href) builder.addInline(` (${element.attribs.href})`);
  },
  picture(element, _, builder) {
    if (element.attribs.alt?.trim()) builder.addInline(`[image: ${element.attribs.alt}]`);
  },
  spaced(element, walk, builder) {
    builder.addInline(' ');
    walk(element.children, builder);
  },
  // The library's own tables pad every cell to its column's width, which costs tokens.
  cell(element, walk, builder) {
    builder.addInline(' | ');
    walk(element.children, builder);
  },
};

const line = { format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } };
const selectors = [
  ...headings.map((selector) => ({ selector, format: 'heading' })),
  ...['td', 'th'].map((selector) => ({ selector, format: 'cell' })),
  ...['tr', 'dt', 'dd', 'caption', 'figcaption', 'summary'].map((selector) => ({ selector, ...line })),
  { selector: '[data-inline]', format: 'spaced' },
  { selector: 'a', format: 'link' },
  { selector: 'img', format: 'picture' },
  { selector: 'hr', format: 'blockString', options: { string: '---' } },
];

/** Nothing for a link that leads nowhere else, or that shows nothing. @param {Element} link @param {string} base */
function addressOf(link, base) {
  const href = link.getAttribute('href') ?? '#';
  const target = href.startsWith('#') ? null : URL.parse(href, base);
  const isShown = lengthOf(link) > 0 || link.querySelector('img[alt]:not([alt=""])');
  return target && isShown && /^(https?|mailto):$/.test(target.protocol) ? target.href : undefined;
}

/**
 * Makes each link absolute, or takes its address away. An address is given once. A link that stands by itself, as in
 * an index, always keeps it. Those within sentences are thinned out where they would drown the text.
 * @param {Element} root @param {string} base @param {boolean} everyLink
 */
function chooseLinks(root, base, everyLink) {
  const given = new Set();
  /** @type {Map<Element, boolean>} */
  const isSentence = new Map();
  let allowance = everyLink ? Infinity : addressAllowance;
  for (const link of all(root, 'a')) {
    const block = link.closest(blocks) ?? root;
    if (!isSentence.has(block)) {
      const length = lengthOf(block);
      isSentence.set(block, proseIn(block) > length / 2);
      allowance += length * addressShare;
    }
    const address = addressOf(link, base);
    link.removeAttribute('href');
    if (!address || given.has(address) || link.textContent?.trim() === address) continue;
    const cost = isSentence.get(block) ? address.length : 0;
    if (cost > allowance) continue;
    allowance -= cost;
    given.add(address);
    link.setAttribute('href', address);
  }
}

/** It changes `root`. @param {Element} root @param {{ base: string, everyLink?: boolean }} options */
export function render(root, { base, everyLink = false }) {
  removeAll(root, 'title, button:not(:is(h1, h2, h3, h4, h5, h6, dt) *)');
  // A row stays on one line, unless the table only lays out the page.
  for (const block of all(root, 'table:has(th):not(:has(table)) :is(td, th) :is(p, div, br)'))
    block.setAttribute('data-inline', '');
  chooseLinks(root, base, everyLink);
  return convert(root.outerHTML, { wordwrap: false, selectors, formatters }).trim();
}
