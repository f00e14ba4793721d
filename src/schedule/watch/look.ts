// One look at a watch's source, with no model. Whatever is wrong with the source is thrown as a `UserError`.

import { hash } from 'node:crypto';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Launcher } from '../../features/shell/launcher.ts';
import { guardFor } from '../../features/shell/network.ts';
import { readable as asText } from '../../features/shell/output.ts';
import type { Doorkeeper } from '../../features/shell/proxy.ts';
import { type Download, download } from '../../features/web/download.ts';
import { withRoom } from '../../features/web/http.ts';
import { decode, readable } from '../../features/web/readable.ts';
import { requesterOf } from '../../features/web/requester.ts';
import { privateHosts } from '../../features/web/settings.ts';
import type { Scope } from '../../session/scope.ts';
import { within } from '../../util/clock.ts';
import { UserError } from '../../util/errors.ts';
import { fairLimit } from '../../util/fair-limit.ts';
import { runScript } from '../../util/isolation.ts';
import { oneLine } from '../../util/strings.ts';
import type { Source } from '../records.ts';
import { type Content, compare, type FeedEntry, type Snapshot } from './difference.ts';

/** `digest` is that of the bytes, so that a source which has not moved is not parsed again. */
export type Seen = Snapshot & { digest: string };

export interface Look extends Pick<Scope, 'session' | 'settings' | 'signal'> {
  source: Source;
  /** Whom it is for. */
  people: readonly Person[];
  /** Absent on the first look. */
  before?: Seen;
  /** Whether a sandboxed command may connect to this host. */
  mayReach(host: string): Promise<boolean>;
}

const limits = { pageSeconds: 30, commandSeconds: 60, outputCharacters: 1_000_000 };
const feedReader = new URL('./feed-reader.js', import.meta.url);
const inTurn = fairLimit(2);

const feedOpening =
  /^\s*(?:<[?!][^>]*>\s*)*<(?:rss|(?:\w+:)?feed|rdf:RDF)[\s>]|^\s*\{.*"https?:\\?\/\\?\/jsonfeed\.org/is;
const withoutComments = (text: string): string => text.slice(0, 4000).replace(/<!--.*?-->/gs, '');

/** It runs in a process of its own, as a page's parser does. */
function readFeed(core: Core, text: string, url: URL, { people, signal }: Look): Promise<FeedEntry[]> {
  const { clock } = core;
  const malformed = (): Error => new UserError('The feed is malformed: it cannot be read as RSS, Atom or JSON Feed.');
  // The parser forgives a document that breaks off, and half an entry would then pass for a new one.
  if (!/(?:<\/(?:rss|(?:\w+:)?feed|rdf:RDF)\s*>|^\s*\{)/i.test(text)) throw malformed();
  const read = (limit: AbortSignal): Promise<FeedEntry[]> =>
    runScript<FeedEntry[]>(
      feedReader,
      { text, url },
      { signal: limit, nodeOptions: ['--max-old-space-size=512'] },
    ).catch(() => Promise.reject(malformed()));
  return inTurn(requesterOf(core, people), () =>
    within({ clock, signal, ms: limits.pageSeconds * 1000, late: malformed }, read),
  );
}

async function contentOf(core: Core, page: Download, look: Look): Promise<Content> {
  const { before, people, signal } = look;
  const decoded = (await decode(page)) ?? '';
  const isFeed = (before && 'seen' in before) || /(?:rss|atom)\+xml|feed\+json/i.test(page.contentType);
  if (isFeed || feedOpening.test(withoutComments(decoded)))
    return { entries: await readFeed(core, decoded, page.url, look) };
  const { text } = await readable(page, { clock: core.clock, signal, requester: requesterOf(core, people), part: {} });
  if (!text) throw new UserError('The page has no text. It may need JavaScript, which is not run.');
  return { text: /json/i.test(page.contentType) ? oneValueToALine(text) : text };
}

function oneValueToALine(json: string): string {
  // Parsing would round long numbers, and so hide a change in them.
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*"?)|[,{[]/gs, (whole, string) => string ?? `${whole}\n`);
}

async function outputOf(
  core: Core,
  launcher: Launcher,
  look: Look,
  source: Source & { command: string },
): Promise<string> {
  const { before, signal, mayReach } = look;
  const refused = new Set<string>();
  const keeper: Doorkeeper = {
    async admit(url) {
      const lookup = guardFor(look, url);
      if (await mayReach(url.host)) return lookup;
      refused.add(url.host);
      throw new UserError(`${url.host} is not among the needs of this watch.`);
    },
    failed() {},
  };
  const open = await launcher.commandOpener(
    look,
    source,
    (await launcher.hasWholeNetwork(look, source)) ? undefined : keeper,
  );
  const handle = await open(limits.commandSeconds * 1000);
  signal.addEventListener('abort', handle.kill);
  let output = '';
  try {
    signal.throwIfAborted();
    for await (const chunk of handle.output.setEncoding('utf8')) {
      output += chunk;
      if (output.length > limits.outputCharacters)
        throw new UserError('The command prints more than 1 MB. Have it print only what matters.');
    }
    const { ok, summary } = await handle.ended;
    const [host] = refused;
    if (host)
      throw new UserError(
        `The command may not reach ${host}. Make the watch again with "network(${host})" among its needs.`,
      );
    if (ok) return asText(output, core.mask);
    // Later failures are told to the whole chat, which may not be meant to read the output.
    const said = before ? '' : ` It printed: ${oneLine(asText(output, core.mask).slice(-300), 300) || 'nothing'}`;
    throw new UserError(
      `The command failed. ${summary} It must exit with 0 within ${limits.commandSeconds} s, so add "|| true" if a failure is only news.${said}`,
    );
  } finally {
    signal.removeEventListener('abort', handle.kill);
    handle.kill();
  }
}

/** Gives no `seen` if the source is exactly as it was. */
export async function lookAt(core: Core, launcher: Launcher, look: Look): Promise<{ seen?: Seen; change: string }> {
  const { source, before, settings, signal } = look;
  const judge = async (bytes: Buffer | string, read: () => Promise<Content>): ReturnType<typeof lookAt> => {
    const digest = hash('sha256', bytes);
    if (digest === before?.digest) return { change: '' };
    const { snapshot, change } = compare(before, await read());
    return { seen: { ...snapshot, digest }, change };
  };
  if ('command' in source) {
    const text = await outputOf(core, launcher, look, source);
    return judge(text, async () => ({ text }));
  }
  const late = (): Error => new UserError(`The page did not arrive within ${limits.pageSeconds} s.`);
  const hosts = { privateHosts: settings.get(privateHosts), only: source.only };
  return withRoom(requesterOf(core, look.people), async (makeRoom) => {
    const page = await within({ clock: core.clock, signal, ms: limits.pageSeconds * 1000, late }, (limit) =>
      download(new URL(source.url), hosts, limit, makeRoom),
    );
    return judge(page.content, () => contentOf(core, page, look));
  });
}
