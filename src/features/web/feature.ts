// Nothing that a site wrote reaches the model outside a frame.

import * as z from 'zod';
import type { SearchConfig } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { frame } from '../../session/frame.ts';
import { noOrigin, outside } from '../../session/origin.ts';
import { type Outcome, type Tool, tool } from '../../session/tool.ts';
import { within } from '../../util/clock.ts';
import { OwnRefusal, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { partOfFile, showInResult } from '../documents/tools.ts';
import { requesterOf } from './requester.ts';
import { privateHosts } from './settings.ts';

const downloadSeconds = 30;

const lookUp = { risk: 'safe', readOnly: true, repeatable: true, concurrent: true, origin: outside('web') } as const;

/** Nothing was read, so the result has no outside voice. */
function asRefusal(error: unknown): Outcome {
  if (error instanceof OwnRefusal) return { result: error.message, isError: true, origin: noOrigin };
  throw error;
}

function webFetch(core: Core): Tool {
  const { clock } = core;
  return tool({
    ...lookUp,
    name: 'web_fetch',
    readFromTop: true,
    description: 'Read a URL. whole adds menus and comments.',
    input: z.object({ url: z.string().max(8000), whole: z.boolean().nullish(), ...partOfFile }),
    // A file's result says when `entry` or `page` is of use. They are listed, since some servers allow no other keys.
    parameters: {
      type: 'object',
      properties: {
        url: { type: 'string' },
        whole: { type: 'boolean' },
        entry: { type: 'string' },
        page: { type: 'integer' },
      },
      required: ['url'],
    },
    grant: { words: { en: 'fetch a page', zh: '获取网页' } },
    intent: async ({ url }) => ({ sendsTo: [(await import('./download.ts')).parseUrl(url)] }),
    async run({ url, whole, ...part }, scope) {
      const { call, settings, signal } = scope;
      const { download, parseUrl } = await import('./download.ts');
      const { withRoom } = await import('./http.ts');
      const { readable } = await import('./readable.ts');
      const late = (): Error =>
        new UserError(`The page did not arrive within ${downloadSeconds} s. Try another source.`);
      const requester = requesterOf(core, call.actor.people);
      return withRoom(requester, async (makeRoom) => {
        const page = await within({ clock, signal, ms: downloadSeconds * 1000, late }, (limit) =>
          download(
            parseUrl(url),
            { privateHosts: settings.get(privateHosts), only: call.clearance?.hosts },
            limit,
            makeRoom,
          ),
        );
        const {
          title = '',
          text,
          pictures = [],
        } = await readable(page, { clock, signal, requester, part, whole: whole === true });
        if (!text && pictures.length === 0)
          throw new UserError(`The page has no text. It may need JavaScript, which is not run. Try another source.`);
        const source = { url: page.url.href, title: oneLine(title, 200) || undefined };
        return showInResult(core, scope, { text, pictures }, (shown) => frame('result', source, shown));
      }).catch(asRefusal);
    },
  });
}

function webSearch({ clock }: Core, service: SearchConfig): Tool {
  return tool({
    ...lookUp,
    name: 'web_search',
    description: 'Search the web. Fetch and cite what you rely on.',
    input: z.object({ query: z.string().trim().min(1).max(400) }),
    parameters: { type: 'object', properties: { query: { type: 'string' } }, required: ['query'] },
    async run({ query }, { signal }) {
      const { search } = await import('./search.ts');
      const hits = await search(service, query, clock, signal);
      if (hits.length === 0) return { result: 'Nothing was found. Try fewer or other words.' };
      const entries = hits.map(({ title, url, date, snippet }) =>
        [title, url, date, snippet].filter(Boolean).join('\n'),
      );
      return { result: frame('result', { from: 'web search' }, entries.join('\n\n')) };
    },
  });
}

export function webFeature(core: Core): Feature {
  const toolsFor = (search?: SearchConfig): Tool[] => [webFetch(core), ...(search ? [webSearch(core, search)] : [])];
  let { search } = core.config.values;
  let tools = toolsFor(search);
  return {
    name: 'web',
    settings: [privateHosts],
    get tools() {
      if (search !== core.config.values.search) {
        search = core.config.values.search;
        tools = toolsFor(search);
      }
      return tools;
    },
  };
}
