// Reads a page from its input, and prints its title and its text as JSON.
import { json } from 'node:stream/consumers';
import { articleOf } from './html-article.js';
import { contentOf, parsePage } from './html-page.js';
import { render } from './html-text.js';

const { html, url, characters, whole } =
  /** @type {{ html: string, url: string, characters: number, whole?: boolean }} */ (await json(process.stdin));

const page = parsePage(html, url);
const article = whole ? undefined : articleOf(page);
const content = whole ? page.document.body : (article?.content ?? contentOf(page.document));
const text = render(content, { base: page.base, everyLink: whole }).slice(0, characters);
process.stdout.write(JSON.stringify({ title: article?.title || page.title, text }));
