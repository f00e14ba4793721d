// What the model is told about the web. Nothing that a site wrote reaches it outside a frame.
import { type Framed, frame } from '../../session/frame.ts';
import type { Hit } from './search.ts';

export const webPrompts = {
  fetch: 'Read a public web page or PDF as text.',
  search: 'Search the web. Fetch a result before relying on it, and cite its URL.',
  page: (url: string, title: string | undefined, text: string): Framed =>
    frame('result', { url, title: title || undefined }, text),
  hits: (hits: readonly Hit[]): Framed =>
    frame(
      'result',
      { from: 'web search' },
      hits.map(({ title, url, date, snippet }) => [title, url, date, snippet].filter(Boolean).join('\n')).join('\n\n'),
    ),
  cut: '[The page goes on, and the rest was not kept.]',
  noHits: 'Nothing was found. Try fewer or other words.',
};

const tryAnother = 'Try another source.';

export const webProblems = {
  notWeb: 'Only http:// and https:// addresses can be fetched, and this is, or redirects to, something else.',
  password: 'An address with a user name or password in it is not fetched.',
  unreachable: (host: string, cause: string): string => `${host} could not be read: ${cause}. Check the address.`,
  status: (host: string, status: number, meaning = 'an error'): string =>
    `${host} answered ${status} (${meaning}). ${status === 404 ? 'Check the address.' : tryAnother}`,
  tooManyRedirects: (most: number): string =>
    `The page redirects more than ${most} times, perhaps to set a cookie or to log in. ${tryAnother}`,
  tooLarge: (mebibytes: number): string => `The response is larger than ${mebibytes} MB, so it was not read.`,
  tooSlow: (seconds: number): string => `The page did not arrive within ${seconds} s. ${tryAnother}`,
  tooComplex: `The page is too complex to turn into text. ${tryAnother}`,
  notText: 'This is not a page, text or PDF, so it cannot be read.',
  empty: `The page has no text. It may need JavaScript, which is not run. ${tryAnother}`,
  badPdf: 'The PDF could not be read: it is damaged, locked, too large or only pictures.',
};
