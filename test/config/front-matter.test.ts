import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFrontMatter } from '../../src/config/front-matter.ts';

function read(text: string) {
  const { field, body } = parseFrontMatter('an agent file', 'a.md', text);
  const [description, tools] = ['description', 'tools'].map((name) => field(name, String));
  return { description: description?.replace(/\s+/g, ' ').trim(), tools, body };
}
const file = (fields: string) => `---\n${fields}\n---\nBody`;
const example = 'Use it. Examples:\n\n<example>\nContext: A bug\nuser: "Check this"\nassistant: "I will"\n</example>';

test.each([
  [example, example.replace(/\s+/g, ' ')],
  ['Use it.\nuser: "One"\nuser: "Two"', 'Use it. user: "One" user: "Two"'],
  ['Use it for:\n- bugs\nNote: be quick', 'Use it for: - bugs Note: be quick'],
  ['Use when:\n  tests fail: any', 'Use when: tests fail: any'],
  ['|\n  Use it.\nuser: "Hi"', 'Use it. user: "Hi"'],
  ['"Use on "odd" input"', 'Use on "odd" input'],
  ["'It's for C:\\dir'", "It's for C:\\dir"],
  ['"Fast" reviews', '"Fast" reviews'],
  ['**Always** use it', '**Always** use it'],
  ['[Beta] Reviews', '[Beta] Reviews'],
  ['\n  - Reviews\n  - Fixes', '- Reviews - Fixes'],
  ['Reviews\nversion: 2\nauthor: @mira: me', 'Reviews'],
  ['Reviews\n# A comment', 'Reviews'],
])('the description %j is read whole, and so is the field after it', (written, description) => {
  expect(read(file(`description: ${written}\ntools: Read`))).toEqual({ description, tools: 'Read', body: 'Body' });
});

test.each([
  file('description:Reviews\ntools:Read'),
  file('description：Reviews\ntools:\u00a0Read'),
  file('  description: Reviews\n  tools: Read'),
  file('description: Reviews\ntools:\n\t- Read'),
  file('description: Reviews\ntools:\n- Read'),
  `<!-- Generated -->\n${file('description: Reviews\ntools: Read').replaceAll('---', '----')}`,
])('%j reads like tidy YAML', (text) => {
  expect(read(text)).toEqual({ description: 'Reviews', tools: 'Read', body: 'Body' });
});

test('a field that is indented by mistake is refused, since it may be a limit', () => {
  expect(() => read(file('description: Reviews\n  tools: Read'))).toThrow(/^a\.md:\d/);
});

test('an error below a long description names its own line', () => {
  expect(() => read(file(`description: ${example}\ntools: Read\ntools: Bash`))).toThrow('a.md:10:');
});

test('no description swallows the tools', () => {
  const piece = fc.constantFrom('a', ' ', '\n', ': ', '"', "'", '#', '- ', '|', '>', '[', '*', 'user', '<example>');
  const property = fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
    const text = file(`description: x${pieces.join('')}\ntools: Read`);
    // A word that is alone before a colon is a field, and a field may not be given twice.
    fc.pre(!/\n(a|user)+ *:/.test(text));
    expect(read(text).tools).toBe('Read');
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
