// Whatever is written, every platform accepts the pieces and nothing that could be seen is lost.
import { tests as examples } from 'commonmark-spec';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { expect, test } from 'vitest';
import { renderDiscord } from '../../../src/adapters/markdown/discord.ts';
import { parseMarkdown } from '../../../src/adapters/markdown/parse.ts';
import { type MessageText, renderPlain, toStyled } from '../../../src/adapters/markdown/render.ts';
import { renderTelegram } from '../../../src/adapters/markdown/telegram.ts';
import { checkText, pingsOf } from '../../standins/telegram-rules.ts';
import { readDiscord } from './discord-reader.ts';

const seed = 5;
const ink = (text: string) => text.replace(/\s/g, '');

/** The rest of `expected`, from the first sign that `shown` does not have in order. */
function missing(expected: string, shown: string) {
  const wanted = [...ink(expected)];
  return wanted.slice([...shown].reduce((next, sign) => next + Number(sign === wanted[next]), 0)).join('');
}

/** Checks each platform's pieces, and gives the text that all of them show. */
async function shownEverywhere(source: MessageText, limits = { telegram: 4096, discord: 2000, plain: 1500 }) {
  const styled = await toStyled(source);
  const telegram = renderTelegram(styled, limits.telegram);
  for (const { text, entities } of telegram) {
    checkText(text, entities, limits.telegram);
    expect(pingsOf(text, entities)).toEqual([]);
  }
  expect(ink(telegram.map(({ text }) => text).join(''))).toBe(ink(styled.text));

  const discord = await renderDiscord(source, limits.discord);
  const read = discord.map(readDiscord);
  expect(discord.filter((piece) => piece.length > limits.discord || !piece.trim())).toEqual([]);
  expect(
    discord.filter((_, index) => read[index].found.some((kind) => kind === 'foreign' || kind === 'embed')),
  ).toEqual([]);
  expect(ink(read.map(({ text }) => text).join('')), discord.join('\n----\n')).toBe(ink(styled.text));

  const plain = await renderPlain(source, limits.plain);
  expect(plain.filter((piece) => piece.length > limits.plain || !piece.trim())).toEqual([]);
  expect(missing(styled.text, plain.join(''))).toBe('');
  return styled.text;
}

const specExamples = (examples as { markdown: string; html: string; number: number }[]).map((example) => ({
  ...example,
  markdown: example.markdown.replaceAll('→', '\t'),
}));

function textOfHtml(html: string) {
  const signs: Record<string, string> = { '&lt;': '<', '&gt;': '>', '&quot;': '"', '&amp;': '&', '→': '\t' };
  return html.replace(/<[^>]*>/g, '').replace(/&(?:lt|gt|quot|amp);|→/g, (sign) => signs[sign]);
}

test('every CommonMark example shows the text of its reference HTML', async () => {
  expect(specExamples.length).toBeGreaterThan(600);
  const losses = [];
  for (const { markdown, html, number } of specExamples) {
    const shown = await shownEverywhere({ text: markdown, markdown: true });
    // Errand shows HTML tags as text, so an example that has some is compared with a rendering that does too.
    const tagsAsText = new MarkdownIt().render(markdown);
    const hasTags = tagsAsText !== new MarkdownIt({ html: true }).render(markdown);
    const lost = missing(textOfHtml(hasTags ? tagsAsText : html), shown);
    if (lost) losses.push({ number, markdown, shown, lost });
  }
  expect(losses).toEqual([]);
});

test('every CommonMark example survives being cut into very small pieces', async () => {
  for (const { markdown } of specExamples) {
    await shownEverywhere({ text: markdown, markdown: true }, { telegram: 12, discord: 90, plain: 12 });
  }
});

test('all CommonMark examples as one message that is not Markdown are shown letter for letter', async () => {
  const text = specExamples.map(({ markdown }) => markdown).join('');
  expect(await shownEverywhere({ text })).toBe(text);
});

type Part = { source: string; visible: string };
const joined = (parts: Part[], gap: string): Part => ({
  source: parts.map(({ source }) => source).join(gap),
  visible: parts.map(({ visible }) => visible).join(''),
});
const wrapped = (part: fc.Arbitrary<Part>, wrap: (source: string) => string) =>
  part.map(({ source, visible }) => ({ source: wrap(source), visible }));
const several = (part: fc.Arbitrary<Part>, gap: string, maxLength: number) =>
  fc.array(part, { minLength: 1, maxLength, size: 'max' }).map((parts) => joined(parts, gap));

const word = fc
  .constantFrom('vendor', '供应商的报价很低', 'a👨‍👩‍👧‍👦b', 'x🇯🇵🇩🇪y', 'e\u0301te', '好。对', 'a@b', 'z'.repeat(300))
  .map((text) => ({ source: text, visible: text }));
const inline = ['*', '**', '~~'].reduce(
  (inner, mark) =>
    fc.oneof(
      inner,
      wrapped(several(inner, ' ', 4), (source) => `${mark}a ${source} a${mark}`),
    ),
  fc.oneof(
    word,
    wrapped(word, (source) => `\`${source}\``),
    wrapped(word, (source) => `[${source}](https://a.example/${'p'.repeat(200)})`),
  ),
);
const lines = several(several(inline, ' ', 6), '\n', 5);
const block = fc.oneof(
  lines,
  wrapped(lines, (source) => source.replace(/^/gm, '> > ')),
  wrapped(lines, (source) => source.replace(/^/gm, '- 1. ')),
  wrapped(inline, (source) => `## ${source}`),
  wrapped(several(word, '\n  ', 80), (source) => `\`\`\`py\n${source}\n\`\`\``),
  wrapped(several(several(word, ' | ', 2), ' |\n', 20), (source) => `a | b\n-|-\n${source} |`),
);

test('long texts with Chinese, emoji and nested styles lose nothing', async () => {
  const property = fc.asyncProperty(several(block, '\n\n', 12), async ({ source, visible }) => {
    const shown = await shownEverywhere({ text: source, markdown: true });
    expect(missing(visible, shown)).toBe('');
  });
  await fc.assert(property, { seed, numRuns: 30 });
});

const marks = [
  ...'*_`~[]()<>#-+=|\\!&:@.1a字 \t\n\r',
  '**',
  '```',
  '\n\n',
  '> ',
  '    ',
  '😀',
  'http://a.b',
  '@everyone',
];
const jumble = fc.array(fc.constantFrom(...marks), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));

test('any jumble of marks is accepted and loses nothing', async () => {
  const property = fc.asyncProperty(jumble, fc.boolean(), async (text, markdown) => {
    await shownEverywhere({ text, markdown }, { telegram: 30, discord: 70, plain: 30 });
  });
  await fc.assert(property, { seed, numRuns: 2500 });
});

test('text that skips the parser would have come out of it the same', () => {
  const property = fc.property(fc.array(fc.constantFrom(...'#-+=:>!().1a字 \t\n')), (signs) => {
    const text = signs.join('');
    const quick = toStyled({ text, markdown: true });
    fc.pre(!(quick instanceof Promise) && text.trim() !== '');
    expect(parseMarkdown(text)).toEqual({ text: text.trim(), spans: [] });
  });
  fc.assert(property, { seed, numRuns: 1000 });
});

test('no piece ends inside a grapheme', async () => {
  const graphemes = fc.array(fc.constantFrom('👨‍👩‍👧‍👦', '🇯🇵', '👍🏽', 'e\u0301', '字', '。', '각'), { minLength: 20 });
  const property = fc.asyncProperty(graphemes, fc.integer({ min: 11, max: 40 }), async (parts, limit) => {
    const pieces = await renderPlain({ text: parts.join('') }, limit);
    expect(pieces.flatMap((piece) => [...new Intl.Segmenter().segment(piece)].map(({ segment }) => segment))).toEqual(
      parts,
    );
  });
  await fc.assert(property, { seed });
});
