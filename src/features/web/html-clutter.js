// What sites put in and around an article's text that Readability leaves there: captions, bylines and promotion.
import { all, lengthOf, proseIn, removeAll } from './html-page.js';

/** @typedef {import('./html-page.js').Element} Element */

/** Anything longer may be the article itself, whatever its class says. */
const longestAside = 400;

const asideWords = new Set(
  `ad ads advert advertisement attribution author bio breadcrumb breadcrumbs byline caption consent cookie copyright
  credit credits date dateline disclaimer gdpr meta newsletter noscript promo related share sharing signup skip
  subscribe subscription tags timestamp`.split(/\s+/),
);
const promotion =
  /^\W*(related|read (more|also|next)|also (read|on)|more from|don.t miss|subscribe|sign up|click here)\b/i;
const substance = 'pre, table, blockquote';

/** @param {Element} element */
function isNamedAnAside(element) {
  const names = `${element.getAttribute('class')} ${element.id}`.replace(/(?<=[a-z])(?=[A-Z])/g, ' ');
  return names
    .toLowerCase()
    .split(/[^a-z]+/)
    .some((word) => asideWords.has(word));
}

/** @param {Element} element */
const isSmall = (element) => lengthOf(element) <= longestAside && !element.querySelector(substance);

/** Words within a sentence, a table or code belong there, whatever they are called. @param {Element} element */
function standsApart(element) {
  const sentence = element.parentElement?.closest('p, li, h1, h2, h3, h4');
  return !element.closest(substance) && !(sentence && lengthOf(sentence) > lengthOf(element));
}

/** Runs before Readability, which drops some of the elements whose names tell what they hold. @param {Element} body */
export function removeAsides(body) {
  removeAll(body, 'nav, [role=navigation], dialog, figcaption');
  for (const element of all(body, 'figure, [class], [id]')) {
    const isAside = element.tagName === 'FIGURE' || isNamedAnAside(element);
    if (isAside && isSmall(element) && standsApart(element)) element.remove();
  }
  // Readability would take the wrapper of a quoted post for a row of share buttons.
  for (const quote of all(body, 'div > blockquote:first-child')) {
    while (quote.parentElement?.tagName === 'DIV' && lengthOf(quote.parentElement) === lengthOf(quote))
      quote.parentElement.replaceWith(quote);
  }
}

/** @param {Element} line */
function isPromotion(line) {
  const text = line.textContent;
  const isShouted = proseIn(line) === 0 && !/\p{Ll}/u.test(text) && /(\p{Lu}+\s){3}/u.test(text);
  return line.querySelector('a[href]') !== null && (isShouted || promotion.test(text));
}

/** @param {Element} article @param {string} title It is given beside the text, so no heading need repeat it. */
export function tidyArticle(article, title) {
  removeAll(article, 'img');
  for (const line of all(article, 'p, h1, h2, h3, h4, h5, h6')) {
    if (isSmall(line) && (line.textContent.trim() === title || isPromotion(line))) line.remove();
  }
}
