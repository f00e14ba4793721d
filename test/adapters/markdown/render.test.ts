import { describe, expect, test } from 'vitest';
import { withLongRepliesAsFiles } from '../../../src/adapters/long-replies.ts';
import { renderDiscord } from '../../../src/adapters/markdown/discord.ts';
import { endingOf, openingOf } from '../../../src/adapters/markdown/excerpt.ts';
import { renderHtml } from '../../../src/adapters/markdown/html.ts';
import { renderPlain, toStyled } from '../../../src/adapters/markdown/render.ts';
import { shortenByGraphemes } from '../../../src/adapters/markdown/split.ts';
import { renderTelegram } from '../../../src/adapters/markdown/telegram.ts';
import { pingsOf } from '../../standins/telegram-rules.ts';
import { readDiscord } from './discord-reader.ts';

const markdown = (text: string) => ({ text, markdown: true });
const telegram = async (text: string, limit = 4096) => renderTelegram(await toStyled(markdown(text)), limit);
const stylesOf = async (text: string, limit?: number) =>
  (await telegram(text, limit)).map((piece) =>
    (piece.entities ?? []).map(({ type, offset, length }) => `${type}: ${piece.text.slice(offset, offset + length)}`),
  );

describe('plain text', () => {
  test.each([
    ['headings and styles', '# Title\n**bold** and `code`', 'Title\n\nbold and code'],
    ['lists', '3. three\n   - inner\n4. four\n\nafter', '3. three\n   • inner\n4. four\n\nafter'],
    ['links', '[docs](https://a.example/x) <https://b.example>', 'docs (https://a.example/x) https://b.example'],
    ['images', '![a chart](https://a.example/c.png)', 'a chart (https://a.example/c.png)'],
    ['quotes', '> one\n> two\n\n~~no~~', '> one\n> two\n\n~~no~~'],
    ['HTML', '<b>x</b> &amp; y', '<b>x</b> & y'],
    ['tables', '| 名称 | n |\n|-|-|\n| a | 10 |', '名称  n\n----  --\na     10'],
    ['Chinese bold', '**注意：**请看**“这里”**的说明', '注意：请看“这里”的说明'],
    ['text that would vanish', '[a]: https://a.example', '[a]: https://a.example'],
    ['half a surrogate pair', 'a\ud83d', 'a\ufffd'],
  ])('%s', async (_name, source, shown) => {
    expect(await renderPlain(markdown(source), 1000)).toEqual([shown]);
  });

  test('text nested too deeply for the parser is shown as written', async () => {
    const source = `first\n\n${'>'.repeat(200)} deep`;
    expect(await renderPlain(markdown(source), 1000)).toEqual([source]);
  });

  test('references cannot multiply a long address', async () => {
    const source = `${'[a] '.repeat(1000)}\n\n[a]: https://a.example/${'x'.repeat(10_000)}`;
    expect((await renderPlain(markdown(source), 1e9)).join('').length).toBeLessThanOrEqual(source.length);
  });

  test('a message that is not Markdown stays as it is, and a blank one gives no piece', async () => {
    expect(await renderPlain({ text: '# **a**  b' }, 100)).toEqual(['# **a**  b']);
    expect(await renderPlain(markdown(' \n '), 100)).toEqual([]);
  });
});

describe('splitting', () => {
  test.each([
    ['a paragraph', 'one two three\n\nfour\nfive six', ['one two three', 'four\nfive six']],
    ['a line', 'one two three\nfour. five six', ['one two three', 'four. five six']],
    ['a sentence', 'one two three. a b c d e', ['one two three.', 'a b c d e']],
    ['a Chinese sentence', `${'字'.repeat(12)}。${'词'.repeat(12)}`, [`${'字'.repeat(12)}。`, '词'.repeat(12)]],
    ['a word', 'one two three fourteen', ['one two three', 'fourteen']],
    ['a whole emoji', '👨‍👩‍👧‍👦👨‍👩‍👧‍👦', ['👨‍👩‍👧‍👦', '👨‍👩‍👧‍👦']],
  ])('cuts after %s', async (_name, text, pieces) => {
    expect(await renderPlain({ text }, 20)).toEqual(pieces);
  });

  test('a grapheme longer than a piece is cut between code points', async () => {
    const text = `a${'\u{e0100}'.repeat(30)}`;
    const pieces = await renderPlain({ text }, 20);
    expect(pieces.join('')).toBe(text);
    expect(pieces.filter((piece) => piece.length > 20 || /\p{Surrogate}/u.test(piece))).toEqual([]);
  });

  test('shortening keeps whole graphemes', () => {
    expect([shortenByGraphemes('🇩🇪🇫🇷🇯🇵', 8), shortenByGraphemes('short', 5)]).toEqual(['🇩🇪…', 'short']);
  });
});

describe('Telegram', () => {
  test('offsets count UTF-16 units, and styles stop at code', async () => {
    expect(await stylesOf('😀 **a `b` c** [d](https://a.example)')).toEqual([
      ['bold: a ', 'code: b', 'bold:  c', 'text_link: d'],
    ]);
  });

  test('quotes do not nest', async () => {
    expect(await stylesOf('> a\n> > b')).toEqual([['blockquote: a\n\nb']]);
  });

  test('a style goes on in the next piece', async () => {
    expect(await stylesOf('**one two three four**', 10)).toEqual([['bold: one two'], ['bold: three four']]);
  });

  test.each(['hi @ada_l', '@**ada_l**', '@a*da_l*', '[Ada](tg://user?id=1001)', '&#64;ada_l'])(
    '%s pings nobody',
    async (source) => {
      const [{ text, entities }] = await telegram(source);
      expect(pingsOf(text, entities)).toEqual([]);
    },
  );
});

describe('Discord', () => {
  test.each([
    ['**a *b*** ~~c~~ `d`', '**a *b*** ~~c~~ `d`'],
    ['_a_**b**', '*a*\u200b**b**'],
    ['> a\n> ```js\n> b\n> ```', '> a\n> \n> ```js\n> b\n> ```'],
    ['[a](https://a.example/x_(y))', '[a](<https://a.example/x_%28y%29>)'],
    ['see https://a.example/a_b_c.', 'see <https://a.example/a_b_c>.'],
    ['``a`b``', '`` a`b ``'],
  ])('%j', async (source, content) => {
    expect(await renderDiscord(markdown(source), 2000)).toEqual([content]);
  });

  test.each([true, false])("none of Discord's own markup gets through (Markdown: %s)", async (isMarkdown) => {
    const text = '@everyone @here <@1> <@&2> <#3> </stop:4> <t:5> :smile: ||a|| a_b_ c\n-# small';
    const [content] = await renderDiscord({ text, markdown: isMarkdown }, 2000);
    expect(readDiscord(content)).toEqual({ text, found: [] });
  });

  test('a long code block with a long first line is fenced in every piece', async () => {
    const code = `${'x'.repeat(4500)}\n${'  let y = "```";\n'.repeat(300)}`;
    const pieces = await renderDiscord(markdown(`~~~js\n${code}~~~`), 2000);
    for (const piece of pieces) {
      expect(piece.length).toBeLessThanOrEqual(2000);
      expect(piece).toMatch(/^```js\n(?:(?!```)[\s\S])+\n```$/);
    }
    const shown = pieces.map((piece) => readDiscord(piece).text);
    expect(shown.join('').replaceAll('\n', '')).toBe(code.replaceAll('\n', ''));
  });
});

test('an excerpt closes or reopens a fence that it cuts, and takes inline code for none', () => {
  const lines = 'a line\n'.repeat(20);
  expect(openingOf(`\`\`\`js\n${lines}`, 20)).toBe('```js\na line\na line\n```\n…');
  expect(endingOf(`\`\`\`js\n${lines}`, 10)).toBe('…\n```\na line\n');
  expect(openingOf(`\`\`\`ls\`\`\` lists\n${lines}`, 22)).toBe('```ls``` lists\na line\n…');
  expect(endingOf(`\`\`\`ls\`\`\` lists\n${lines}`, 10)).toBe('…\na line\n');
});

test.each(['http', 'https'])('an %s link to matrix.to does not pass for a mention', async (scheme) => {
  const html = renderHtml(await toStyled(markdown(`[Owner](${scheme}://matrix.to/#/@owner:example.org)`)));
  expect(html).toBe(`Owner (${scheme}://matrix.to/#/@owner:example.org)`);
});

test.each([
  ['references', `${'[1] '.repeat(500)}\n\n[1]: https://a.example/${'x'.repeat(450)}`],
  ['a table', `${`|${'w'.repeat(32)}`.repeat(30)}|\n${'|-'.repeat(30)}|\n${`${'|'.repeat(30)}x|\n`.repeat(100)}`],
])('a short reply that %s would blow up into a flood goes as a file', async (_, text) => {
  const split = async (message) => (await renderDiscord(message, 2000)).map(() => ({ file: message.file }));
  const chunks = await withLongRepliesAsFiles({ split }).split(markdown(text));
  expect(chunks).toMatchObject([{ file: { name: 'reply.md', text } }]);
});
