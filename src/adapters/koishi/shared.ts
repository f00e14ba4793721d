// What the elements of a Koishi message show besides its text.
import type { h as Element } from 'koishi';
import { parseJson } from '../../util/json.ts';
import type { Shared } from '../adapter.ts';
import { coordinates, shared, wordsUnder } from '../shared.ts';
import { h } from './plugins.ts';

/** For dialects that read their platform's cards themselves. */
export const sharedElements = (...items: Shared[][]): Element[] => items.flat().map((item) => h('shared', item));

/** Each app that shares to QQ lays its card out in its own way, under these names. */
const cardFields = [
  'prompt',
  'title',
  'desc',
  'summary',
  'text',
  'tag',
  'nickname',
  'contact',
  'address',
  'name',
  'jumpUrl',
  'qqdocurl',
];

function xmlWords(xml: string): string[] {
  const found = xml.matchAll(/\b(?:brief|url)="([^"]+)"|<!\[CDATA\[([^\]]+)\]\]>|>([^<>]+)(?=<)/g);
  return [...new Set([...found].map(([, attribute, data, text]) => data ?? h.unescape(attribute ?? text ?? '')))];
}

export function sharedIn({ type, attrs }: Element): Shared[] {
  const { data, title, content, url } = attrs;
  switch (type) {
    case 'shared':
      return shared(attrs.kind, attrs.text);
    case 'json':
      return shared('card', wordsUnder(cardFields, typeof data === 'string' ? parseJson(data) : data));
    case 'xml':
      return shared('card', xmlWords(String(data ?? '')));
    case 'share':
    case 'music':
    case 'markdown':
      return shared('card', title, content, url);
    case 'location':
      return shared(title || content ? 'place' : 'location', title, content, coordinates(attrs.lat, attrs.lon));
    case 'contact':
      return shared('contact', attrs.id && `${attrs.type} ${attrs.id}`);
    default:
      return [];
  }
}
