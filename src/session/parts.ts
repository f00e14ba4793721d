// The pieces of which a history is made. Text is kept exactly as it was written, and is framed for each request.
import type { MediaFile } from '../model/model.ts';
import { withoutForgeries } from './forgery.ts';
import { asWritten, type Framed, openingTag, plain, splitAtTags, type Tag, tags } from './frame.ts';

export interface Frame {
  tag: Tag;
  /** Their values are escaped. Only Errand writes them, so an `id` proves who spoke. */
  attributes: Record<string, string>;
  parts: Part[];
}

export type Part = string | Frame | { image: MediaFile };

export const isFrame = (part: Part | undefined): part is Frame => typeof part === 'object' && 'tag' in part;

/** Gives nothing unless the tags pair up, which they may not in a plugin's text or in one that was cut. */
export function parseFrames(text: string): Part[] | undefined {
  const top: Part[] = [];
  const open: Frame[] = [];
  for (const [index, piece] of splitAtTags(text as Framed).entries()) {
    const parts = open.at(-1)?.parts ?? top;
    if (index % 2 === 0) {
      if (piece) parts.push(asWritten(piece));
    } else if (piece.startsWith('</')) {
      if (piece !== `</${open.pop()?.tag}>`) return undefined;
    } else {
      const pairs = [...piece.matchAll(/ ([^\s="]+)="([^"]*)"/g)].map(([, name, value]) => [name, value]);
      const frame: Frame = { tag: /\w+/.exec(piece)?.[0] as Tag, attributes: Object.fromEntries(pairs), parts: [] };
      if (piece !== openingTag(frame.tag, frame.attributes)) return undefined;
      parts.push(frame);
      open.push(frame);
    }
  }
  return open.length === 0 ? top : undefined;
}

function write(parts: readonly Part[], guard: (text: string, enclosing: Tag[]) => string, enclosing: Tag[]): string {
  let text = '';
  for (const part of parts) {
    if (typeof part === 'string') text += guard(part, enclosing);
    else if (isFrame(part))
      text += `${openingTag(part.tag, part.attributes)}${write(part.parts, guard, [...enclosing, part.tag])}</${part.tag}>`;
  }
  return text;
}

/** The inverse of `parseFrames`. */
export const asFramed = (parts: readonly Part[]): Framed => write(parts, plain, []) as Framed;

/** What a model reads of these parts. */
export const render = (parts: readonly Part[]): string => write(parts, withoutForgeries, []);

export const partsIn = (text: string): Part[] => parseFrames(text) ?? [asWritten(text)];

const plainTag = `<(/?)(${tags.join('|')})((?: [a-zA-Z]+="[^"“”＂<>＜＞\\p{Cc}\\p{Zl}\\p{Zp}]*")*)>`;
const tagOrLookalike = new RegExp(`${plainTag}|[<＜﹤]|&(?:amp;|lt;|#65)`, 'giu');

/** Whether rendering would change nothing, because its tags pair up and its words hold nothing like one. */
export function rendersAsItself(text: string): boolean {
  const open: string[] = [];
  for (const [, slash, tag, attributes] of text.matchAll(tagOrLookalike)) {
    if (!tags.includes(tag as Tag)) return false;
    if (!slash) open.push(tag as Tag);
    else if (attributes || open.pop() !== tag) return false;
  }
  return open.length === 0;
}
