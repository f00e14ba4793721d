// Asks the search service that the config names. The owner chose its address, so it may be a private one.
import * as z from 'zod';
import type { SearchConfig } from '../../config/config.ts';
import { type Clock, systemClock, within } from '../../util/clock.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { bodyOf, causeOf, get, withRoom } from './http.ts';

export interface Hit {
  title: string;
  url: string;
  snippet: string;
  date?: string;
}

interface Service {
  name: string;
  url: URL;
  headers: Record<string, string>;
  /** What to do about an HTTP status. */
  cures: Readonly<Record<number, string>>;
  read(body: unknown): Promise<Hit[]>;
}

const mostHits = 8;
const timeoutSeconds = 20;
const checkAddress = 'Check search.baseUrl in the config.';

const words = z.string().catch('');

function searxng(baseUrl: string, query: string): Service {
  const answer = z.object({
    results: z.array(z.object({ title: words, url: words, content: words, publishedDate: words })),
    unresponsive_engines: z.array(z.unknown()).catch([]),
  });
  // At the start of a word these signs pick an engine, a language or a timeout, or ask for a redirect.
  const q = query.replace(/(?<=^|\s)[!:<]+/g, '');
  return {
    name: 'SearXNG',
    url: new URL(`${baseUrl.replace(/\/search$/, '')}/search?${new URLSearchParams({ q, format: 'json' })}`),
    headers: {},
    cures: {
      403: 'Add json to search.formats in its settings.yml.',
      429: 'Its limiter blocks programs: set server.limiter to false in its settings.yml.',
    },
    async read(body) {
      const { results, unresponsive_engines: failed } = answer.parse(body);
      if (results.length === 0 && failed.length > 0)
        throw new UserError(`SearXNG found nothing, and ${failed.length} of its engines failed. Try again later.`);
      return results.map(({ title, url, content, publishedDate }) => ({
        title,
        url,
        snippet: content,
        date: publishedDate.slice(0, 10),
      }));
    },
  };
}

function brave(apiKey: string, query: string, baseUrl = 'https://api.search.brave.com'): Service {
  const results = z.array(z.object({ title: words, url: words, description: words, page_age: words }));
  const answer = z.object({ type: z.literal('search'), web: z.object({ results }).optional() });
  // It refuses a query of more than 50 words.
  const parameters = new URLSearchParams({ q: query.split(/\s+/, 50).join(' '), count: `${mostHits}` });
  const checkKey = 'Check search.apiKey in the config.';
  const overQuota = "The key's rate limit or quota is used up. Try again later.";
  return {
    name: 'Brave Search',
    url: new URL(`${baseUrl.replace(/\/res\/v1$/, '')}/res/v1/web/search?${parameters}`),
    headers: { 'x-subscription-token': apiKey },
    cures: { 401: checkKey, 403: checkKey, 422: checkKey, 402: overQuota, 429: overQuota },
    async read(body) {
      const { compile } = await import('html-to-text');
      const convert = compile({ wordwrap: false });
      const unmarked = (html: string): string => convert(html.slice(0, 2000));
      return (answer.parse(body).web?.results ?? []).slice(0, mostHits).map((result) => ({
        title: unmarked(result.title),
        url: result.url,
        snippet: unmarked(result.description),
        date: result.page_age.slice(0, 10),
      }));
    },
  };
}

async function ask({ name, url, headers, cures, read }: Service, signal: AbortSignal): Promise<Hit[]> {
  try {
    const response = await get(url, { headers: { accept: 'application/json', ...headers }, signal });
    const { statusCode: status = 0 } = response;
    if (status === 200)
      return await withRoom({ id: name }, async (makeRoom) =>
        read(JSON.parse(String(await bodyOf(response, makeRoom)))),
      );
    response.destroy();
    throw new UserError(`${name} answered ${status}. ${cures[status] ?? (status < 500 ? checkAddress : 'Try again.')}`);
  } catch (error) {
    if (error instanceof UserError) throw error;
    const isGarbled = error instanceof SyntaxError || error instanceof z.ZodError;
    const cause = isGarbled ? 'what answered is not its API' : causeOf(error);
    throw new UserError(`${name} could not be asked: ${cause}. ${checkAddress}`);
  }
}

/** Throws a `UserError` with the cure. */
export async function search(config: SearchConfig, query: string, clock: Clock, signal?: AbortSignal): Promise<Hit[]> {
  const service =
    config.type === 'brave' ? brave(config.apiKey, query, config.baseUrl) : searxng(config.baseUrl, query);
  const late = (): Error => new UserError(`${service.name} did not answer within ${timeoutSeconds} s. Try again.`);
  const hits = await within({ clock, signal, ms: timeoutSeconds * 1000, late }, (limit) => ask(service, limit));
  return hits
    .filter(({ url }) => /^https?:\/\/\S{1,2000}$/.test(url))
    .slice(0, mostHits)
    .map((hit) => ({ ...hit, title: oneLine(hit.title, 200), snippet: oneLine(hit.snippet, 400) }));
}

/** Makes one search, and gives how many results it had. Throws a `UserError` with the cure. */
export async function checkSearch(config: SearchConfig): Promise<{ results: number }> {
  return { results: (await search(config, 'weather', systemClock)).length };
}
