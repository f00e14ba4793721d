import { type Clock, within } from '../../util/clock.ts';
import { UserError } from '../../util/errors.ts';
import { fairLimit, type Requester } from '../../util/fair-limit.ts';
import { runScript } from '../../util/isolation.ts';
import { shorten } from '../../util/strings.ts';
import type { Request } from '../documents/document-limits.js';
import { decodeText, textualFormatOf } from '../documents/plain-text.js';
import { type Picture, readDocument } from '../documents/read.ts';
import type { Download } from './download.ts';

export interface Readable {
  title?: string;
  text: string;
  pictures?: Picture[];
}

interface ReadOptions {
  clock: Clock;
  signal: AbortSignal;
  requester: Requester;
  part: Request;
  /** Gives all of an HTML page, and not just its article or main content. */
  whole?: boolean;
}

const htmlLimits = { ms: 20_000, memoryMiB: 512 };
const mostCharacters = 2_000_000;

const reader = new URL('./html-reader.js', import.meta.url);
const inTurn = fairLimit(2);

export async function readable(page: Download, options: ReadOptions): Promise<Readable> {
  const text = textualFormatOf(page.content) ? undefined : await decode(page);
  if (text === undefined)
    return inTurn(options.requester, () => readDocument(page.content, options.part, options.signal));
  const isHtml = page.contentType ? /html/i.test(page.contentType) : /^\s*</.test(text);
  const whole = isHtml ? await readHtml(text, page.url, options) : { text: text.trim() };
  if (whole.text.length <= mostCharacters) return whole;
  return {
    ...whole,
    text: `${shorten(whole.text, mostCharacters)}\n[The page goes on, and the rest was not kept.]`,
  };
}

/** As browsers do it: a byte order mark decides, then the header, then the page's own declaration. */
export function decode({ content, contentType }: Omit<Download, 'url'>): Promise<string | undefined> {
  const opening = content.toString('latin1', 0, 2048);
  const label =
    /charset=["']?([\w:.-]+)/i.exec(contentType) ??
    /<(?:meta|\?xml)[^<>]+(?:charset|encoding)=["']?(?!utf-16)([\w:.-]+)/i.exec(opening);
  return decodeText(content, label?.[1]);
}

/** It runs in a process of its own, since a hostile page can take minutes or gigabytes. */
function readHtml(html: string, url: URL, { clock, signal, requester, whole }: ReadOptions): Promise<Readable> {
  const tooComplex = (): Error => new UserError('The page is too complex to turn into text. Try another source.');
  const page = { html, url, whole, characters: mostCharacters + 1 };
  // The process ends too soon for inlining to repay the cost of compiling it.
  const nodeOptions = [`--max-old-space-size=${htmlLimits.memoryMiB}`, '--max-inlined-bytecode-size-cumulative=100'];
  const read = (limit: AbortSignal): Promise<Readable> =>
    runScript<Readable>(reader, page, { nodeOptions, signal: limit }).catch(() => Promise.reject(tooComplex()));
  return inTurn(requester, () => within({ clock, signal, ms: htmlLimits.ms, late: tooComplex }, read));
}
