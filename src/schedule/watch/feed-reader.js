// Reads an RSS, Atom or JSON feed from its input, and prints its entries as JSON.
import { json } from 'node:stream/consumers';
import { parseFeed } from 'feedsmith';
import { convert } from 'html-to-text';

const { text, url } = /** @type {{ text: string, url: string }} */ (await json(process.stdin));
const parsed = parseFeed(text);

/** @returns {{ id?: string, title?: string, link?: string, summary?: string }[]} */
function entriesOf() {
  switch (parsed.format) {
    case 'atom':
      return (parsed.feed.entries ?? []).map(({ id, title, links = [], summary, content }) => ({
        id,
        title: title?.value,
        link: (links.find(({ rel = 'alternate' }) => rel === 'alternate') ?? links[0])?.href,
        summary: (summary ?? content)?.value,
      }));
    case 'json':
      return (parsed.feed.items ?? []).map((item) => ({
        id: item.id,
        title: item.title,
        link: item.url,
        summary: item.summary ?? item.content_text ?? item.content_html,
      }));
    case 'rss':
      return (parsed.feed.items ?? []).map(({ guid, title, link, description }) => ({
        id: guid?.value,
        title,
        link,
        summary: description,
      }));
    default:
      return (parsed.feed.items ?? []).map(({ title, link, description }) => ({ title, link, summary: description }));
  }
}

const selectors = [
  { selector: 'a', options: { ignoreHref: true } },
  { selector: 'img', format: 'skip' },
];

const entries = entriesOf().map(({ id, title = '', link = '', summary = '' }) => ({
  id: id || link || title || summary,
  title,
  link: link && (URL.parse(link, url)?.href ?? ''),
  summary: convert(summary.slice(0, 10_000), { wordwrap: false, selectors }),
}));
process.stdout.write(JSON.stringify(entries));
