import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import pLimit from 'p-limit';
import { type Clock, within } from '../../util/clock.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { runScript } from '../../util/isolation.ts';
import { shorten } from '../../util/strings.ts';
import { decodeText, mediaTypeOf } from '../media/formats.ts';
import { readPdf, withPageNote } from '../media/pdf.ts';
import { keepPrivately } from '../output/outputs.ts';
import type { Download } from './download.ts';

export interface Readable {
  title?: string;
  text: string;
}

interface ReadOptions {
  clock: Clock;
  signal: AbortSignal;
  /** Where a temporary file may be written. */
  folder: string;
  /** Gives all of an HTML page, and not just its article or main content. */
  whole?: boolean;
}

const htmlLimits = { ms: 20_000, memoryMiB: 512 };
const mostCharacters = 2_000_000;

const reader = new URL('./html-reader.js', import.meta.url);
const twoAtOnce = pLimit(2);

export async function readable(page: Download, options: ReadOptions): Promise<Readable> {
  const format = mediaTypeOf(page.content);
  if (format === 'application/pdf') return { text: await textOfPdf(page.content, options) };
  const text = format ? undefined : decode(page);
  if (text === undefined) throw new UserError('This is not a page, text or PDF, so it cannot be read.');
  const isHtml = page.contentType ? /html/i.test(page.contentType) : /^\s*</.test(text);
  const whole = isHtml ? await readHtml(text, page.url, options) : { text: text.trim() };
  if (whole.text.length <= mostCharacters) return whole;
  return {
    ...whole,
    text: `${shorten(whole.text, mostCharacters)}\n[The page goes on, and the rest was not kept.]`,
  };
}

/** As browsers do it: a byte order mark decides, then the header, then the page's own declaration. */
export function decode({ content, contentType }: Omit<Download, 'url'>): string | undefined {
  const opening = content.toString('latin1', 0, 2048);
  const label =
    /charset=["']?([\w:.-]+)/i.exec(contentType) ??
    /<(?:meta|\?xml)[^<>]+(?:charset|encoding)=["']?(?!utf-16)([\w:.-]+)/i.exec(opening);
  if (!label || /^(\xef\xbb\xbf|\xff\xfe|\xfe\xff)/.test(opening)) return decodeText(content);
  try {
    const text = new TextDecoder(label[1]).decode(content);
    return text.includes('\0') ? undefined : text;
  } catch {
    // No such charset.
    return decodeText(content);
  }
}

/** It runs in a process of its own, since a hostile page can take minutes or gigabytes. */
function readHtml(html: string, url: URL, { clock, signal, whole }: ReadOptions): Promise<Readable> {
  const tooComplex = (): Error => new UserError('The page is too complex to turn into text. Try another source.');
  const page = { html, url, whole, characters: mostCharacters + 1 };
  const nodeOptions = [`--max-old-space-size=${htmlLimits.memoryMiB}`];
  const read = (limit: AbortSignal): Promise<Readable> =>
    runScript<Readable>(reader, page, { nodeOptions, signal: limit }).catch(() => Promise.reject(tooComplex()));
  return twoAtOnce(() => within({ clock, signal, ms: htmlLimits.ms, late: tooComplex }, read));
}

async function textOfPdf(content: Buffer, { folder, signal }: ReadOptions): Promise<string> {
  const path = join(folder, `${randomId()}.pdf`);
  await keepPrivately(path, content);
  const pdf = await readPdf(path, signal).catch(() => undefined);
  await rm(path, { force: true });
  if (!pdf?.text) throw new UserError('The PDF could not be read: it is damaged, locked, too large or only pictures.');
  return withPageNote(pdf);
}
