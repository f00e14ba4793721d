import fc from 'fast-check';
import { expect, test } from 'vitest';
import { splitAtLinks } from '../../src/console/web/data/links.ts';

const linksIn = (text: string) => splitAtLinks(text).filter((_, index) => index % 2 === 1);

test.each([
  ['See https://example.com/a?b=1&c=2.', ['https://example.com/a?b=1&c=2']],
  [
    '(https://example.com/wiki/Go_(game)), or <http://example.org>',
    ['https://example.com/wiki/Go_(game)', 'http://example.org'],
  ],
  ['请看https://example.com/文档，然后回复。', ['https://example.com/文档']],
  ['javascript:void(0), ftp://example.com and https://.', []],
])('the links in %s', (text, links) => expect(linksIn(text)).toEqual(links));

test('splitting loses no text, and links only web addresses', () => {
  const pieces = fc.array(fc.oneof(fc.constantFrom('https://', 'a.b', ')', '(', '。', ' ', '.'), fc.string()));
  fc.assert(
    fc.property(pieces, (parts) => {
      const text = parts.join('');
      expect(splitAtLinks(text).join('')).toBe(text);
      for (const link of linksIn(text)) expect(new URL(link).protocol).toMatch(/^https?:$/);
    }),
    { seed: 1 },
  );
});

test('a page of addresses that end in brackets does not freeze the console', () => {
  const before = process.cpuUsage();
  expect(new Set(linksIn(`https://a.b/${')'.repeat(1990)} `.repeat(200)))).toEqual(new Set(['https://a.b/']));
  expect(process.cpuUsage(before).user).toBeLessThan(1e6);
});
