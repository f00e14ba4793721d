// Parses a page into what a visitor would see of it.
// This build of linkedom is one file, which loads in a fraction of the time.
import { parseHTML } from 'linkedom/worker';
import { parse, serialize } from 'parse5';

/**
 * What is used here of the DOM. TypeScript's own types for it would declare a browser's globals for all of Errand.
 * @typedef {{
 *   id: string, tagName: string, textContent: string, outerHTML: string, classList: Iterable<string>,
 *   parentElement: Element | null, children: Element[],
 *   querySelector(selector: string): Element | null, querySelectorAll(selector: string): Element[],
 *   closest(selector: string): Element | null, contains(other: Element): boolean,
 *   getAttribute(name: string): string | null, setAttribute(name: string, value: string): void,
 *   removeAttribute(name: string): void, cloneNode<Self>(this: Self, deep: true): Self, remove(): void,
 *   replaceWith(other: Element): void,
 * }} Element
 * @typedef {Element & { body: Element }} Document
 * @typedef {{ document: Document, title: string, base: string, isThread: boolean }} Page
 */

const unseen = 'script, style, link, svg, template, iframe, select, [hidden]:not([hidden=until-found])';
/** How forums describe themselves to search engines. */
const threadMarkup = /(?:schema\.org\/|"@type"\s*:\s*")(?:QAPage|DiscussionForumPosting)\b/;

/** @param {Element} node */
export const lengthOf = (node) => node.textContent.replace(/\s+/g, ' ').trim().length;

/** @param {Element} root @param {string} selector */
export const all = (root, selector) => [...root.querySelectorAll(selector)];

/** @param {Element} root @param {string} selector */
export function removeAll(root, selector) {
  for (const element of all(root, selector)) element.remove();
}

/** How much of an element's text is not the label of a link. @param {Element} element */
export const proseIn = (element) =>
  all(element, 'a[href]').reduce((rest, link) => rest - lengthOf(link), lengthOf(element));

/** @param {string} html @param {string} url @returns {Page} */
export function parsePage(html, url) {
  // linkedom takes tags as they come, so parse5 first supplies the missing ones as a browser would.
  const { document } = parseHTML(serialize(parse(html, { scriptingEnabled: false })));
  removeAll(document, unseen);
  const base = URL.parse(document.querySelector('base[href]')?.getAttribute('href') ?? '', url)?.href ?? url;
  const title = document.querySelector('title')?.textContent?.trim() ?? '';
  return { document, title, base, isThread: threadMarkup.test(html) };
}

/** All that the page has to say, without the site's menus unless it has nothing else. @param {Document} document */
export function contentOf(document) {
  const mains = all(document, 'main, [role=main]').filter(lengthOf);
  const main = mains.find((outer) => mains.every((each) => outer.contains(each))) ?? document.body;
  const content = main.cloneNode(true);
  removeAll(content, 'nav:not([class*=pagina], [aria-label*=pagina i]), [role=navigation]');
  return lengthOf(content) > 0 ? content : main;
}
