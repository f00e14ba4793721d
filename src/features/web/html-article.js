// Finds a page's article with Readability. That library finds one in any page, so its answer is taken only where the
// page is neither a reference, an index nor a thread, of which it would keep just a piece.
import { Readability } from '@mozilla/readability';
import { removeAsides, tidyArticle } from './html-clutter.js';
import { all, contentOf, lengthOf, proseIn } from './html-page.js';

/** @typedef {import('./html-page.js').Element} Element */
/** @typedef {import('./html-page.js').Document} Document */

/** Numbers the elements, so that those which Readability keeps of a copy can be found in the page. */
const mark = 'data-errand-index';
const shortestArticle = 250;
const shortestPost = 20;
/** Readability slows down steeply, and a page this large is a listing or a manual. */
const mostElements = 20_000;

const linkedHeadline = ':is(h1, h2, h3, h4) a[href], a[href] :is(h1, h2, h3, h4)';

/** @param {Element[]} elements */
const totalLength = (elements) => elements.reduce((sum, element) => sum + lengthOf(element), 0);

/** @param {Element} element @returns {Element[]} */
const withAncestors = (element) => [element, ...(element.parentElement ? withAncestors(element.parentElement) : [])];

/** Manuals and wikis link to their own sections. @param {Document} document @param {Element} content */
function isReference(document, content) {
  const targets = new Set(all(document, 'a[href^="#"]').map((link) => link.getAttribute('href')));
  const sections = all(content, 'h2, h3').filter((heading) =>
    [heading, heading.parentElement, ...all(heading, '[id]')].some((each) => each?.id && targets.has(`#${each.id}`)),
  );
  return sections.length >= 3;
}

/** @param {Element} content @param {Element} article */
function losesData(content, article) {
  const data = 'pre, dl, table:has(th):not(:has(table))';
  const lost = totalLength(all(content, data)) - totalLength(all(article, data));
  return lost > lengthOf(article) / 4 || all(content, 'pre').length > all(article, 'pre').length;
}

/** The kinds of element within one. @param {Element} element */
const shapeOf = (element) =>
  new Set(all(element, ':not(p *, p, br)').map(({ tagName, classList }) => `${tagName}.${[...classList][0] ?? ''}`));

/** Its siblings that were made from the same template, as the posts of a thread are. @param {Element} one */
function twinsOf(one) {
  const ours = shapeOf(one);
  return (one.parentElement?.children ?? []).filter((other) => {
    if (other === one || other.tagName !== one.tagName || proseIn(other) < shortestPost) return false;
    const theirs = shapeOf(other);
    const shared = [...ours].filter((kind) => theirs.has(kind)).length;
    return shared > 0 && shared >= 0.6 * Math.max(ours.size, theirs.size);
  });
}

/**
 * Whether the text is one entry of a series, or is itself a series: of teasers with linked headlines, or of posts
 * from which Readability has dropped parts such as the author.
 * @param {Element} home The element that holds the text.
 * @param {Set<Element>} kept
 */
function isSeries(home, kept) {
  if (withAncestors(home).some((each) => twinsOf(each).length > 0)) return true;
  const [longest] = home.children.toSorted((a, b) => lengthOf(b) - lengthOf(a));
  if (!longest) return false;
  const entries = [longest, ...twinsOf(longest)];
  const isCut = (/** @type {Element} */ entry) => all(entry, '*').some((part) => isLeaf(part) && !kept.has(part));
  const telling = entries.filter((entry) => entry.querySelector(linkedHeadline) || isCut(entry));
  return telling.length >= 3 && totalLength(telling) > lengthOf(home) / 2;
}

/** @param {Element} element */
const isLeaf = (element) => element.children.length === 0 && lengthOf(element) > 0;

/** @param {Document} document @returns {{ title?: string | null, content?: Element | null }} */
function extract(document) {
  const copy = document.cloneNode(true);
  removeAsides(copy.body);
  return new Readability(copy, { serializer: (node) => node }).parse() ?? {};
}

/** Nothing for a page that is not an article. @param {import('./html-page.js').Page} page */
export function articleOf({ document, isThread }) {
  const elements = all(document.body, '*');
  const content = contentOf(document);
  if (isThread || elements.length > mostElements || isReference(document, content)) return undefined;

  for (const [index, element] of elements.entries()) element.setAttribute(mark, String(index));
  const { title, content: article } = extract(document);
  if (!article || proseIn(article) < Math.max(shortestArticle, lengthOf(article) / 2)) return undefined;
  const saysSo = document.querySelector('meta[property="og:type"][content=article i], [itemprop=articleBody]');
  if ((!saysSo && proseIn(article) < proseIn(content) / 4) || losesData(content, article)) return undefined;

  const kept = all(article, `[${mark}]`).flatMap((each) => elements[Number(each.getAttribute(mark))] ?? []);
  const worded = kept.filter(lengthOf);
  const home = worded[0] && withAncestors(worded[0]).find((outer) => worded.every((each) => outer.contains(each)));
  if (home && isSeries(home, new Set(kept))) return undefined;

  tidyArticle(article, title ?? '');
  return { title, content: article };
}
