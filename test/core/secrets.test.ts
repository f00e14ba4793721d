import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { maskSource } from '../../src/adapters/markdown/masking.ts';
import { parseMarkdown } from '../../src/adapters/markdown/parse.ts';
import { previewOf, rendersSecret } from '../../src/gateway/outbound/progress.ts';
import { tool } from '../../src/session/tool.ts';
import { maskDisguised } from '../../src/util/disguises.ts';
import { maskFor, secretMask } from '../../src/util/secrets.ts';
import { platforms } from '../contract/platforms.ts';
import { noCards, openWorld, type WorldOptions } from '../kit/index.ts';
import { use } from '../kit/use.ts';

const key = 'sk-standin-5f2c9a71d4e8b3';
const hex = (sign: string) => sign.charCodeAt(0).toString(16);
const disguises = [
  (part: string) => `\`${part}\``,
  (part: string) => `**${part}**`,
  (part: string) => `\u200b${part}\u00ad`,
  (part: string) => `\n\n${part}`,
  (part: string) => `[${part}](https://example.com/x)`,
  (part: string) => part.replace(/./g, (sign) => `&#x${hex(sign)};`),
  (part: string) => part.replace(/./g, (sign) => `%${hex(sign)}`),
];
const disguised = (disguise: (part: string) => string, from = 12, to = 18) =>
  key.slice(0, from) + disguise(key.slice(from, to)) + key.slice(to);
const letters = (text: string) => text.replace(/[^a-z\d]/g, '');
const withPassword = (password: string): WorldOptions => ({
  files: { '.env': `OTHER_DATABASE=postgres://me:${password}@localhost/db\n` },
});

test.each(platforms)('on $name, no disguise gets a key into a reply', async ({ platform }) => {
  const { alice, group, model } = await openWorld({ platform });
  for (const disguise of disguises) {
    model.respond(() => `It is ${disguised(disguise)} today`);
    expect((await alice.in(group).asks('@bot the key?')).replaceAll('\\', '')).toContain(`It is ${secretMask} today`);
  }
});

test('wherever a key is disguised, neither the reply nor any preview of it shows the key', async () => {
  const place = fc.integer({ min: 1, max: key.length - 4 });
  const property = fc.asyncProperty(fc.constantFrom(...disguises), place, async (disguise, from) => {
    const text = `Here: ${disguised(disguise, from, from + 3)} it is`;
    expect(parseMarkdown(await maskSource({ text, markdown: true }, [key])).text).toContain(secretMask);
    for (let length = 0; length <= text.length; length++) {
      const preview = previewOf(text.slice(0, length), [key]);
      if (!(await rendersSecret(preview, [key])))
        expect(letters(parseMarkdown(preview).text)).not.toContain('skstandin');
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a text with no secret is left as it is', () => {
  const unchanged = fc.property(fc.string({ unit: 'binary' }), (text) => maskDisguised(text, [key, 'errand']) === text);
  fc.assert(unchanged, { seed: 1 });
});

test('a password that is an ordinary word is hidden alone and in a URL, but not in paths, ids and words', async () => {
  const mask = maskFor(['errand', 'secret']);
  const innocent = '/srv/errand/a .errand errand.yaml errand-1 errands errand:12';
  expect(mask(innocent)).toBe(innocent);
  expect(mask(mask('me:errand@db is secret.'))).toBe(`me:${secretMask}@db is ${secretMask}.`);
  expect(await maskSource({ text: 'er**ran**d', markdown: true }, ['errand'])).toContain(secretMask);
});

test.each(['errand', 'approve', 'history'])('with the password %s, an approved /clear clears', async (password) => {
  const { owner, model } = await openWorld(withPassword(password));
  await owner.dm.asks('remember the zebra');
  await owner.dm.asks('/clear');
  const { buttons } = await owner.dm.card().find();
  await owner.dm.card().press(buttons[0].label);
  await owner.dm.asks('hello');
  expect(model.requests.at(-1)?.raw).not.toContain('zebra');
});

test('a tool never gets a secret, and its result is masked value by value', async () => {
  const got: unknown[] = [];
  const echo = tool({
    name: 'echo',
    description: 'Echoes.',
    input: z.object({ value: z.unknown() }),
    risk: 'safe',
    run({ value }) {
      got.push(value);
      return { result: { path: '/srv/errand/a', lines: 'the password:\nerrand' } };
    },
  });
  const world = await openWorld({ ...withPassword('errand'), features: [() => ({ name: 'echo', tools: [echo] })] });
  const leaks = [
    key,
    `https://example.com/?k=${key.replace(/./g, (sign) => `%25${hex(sign)}`)}`,
    `https://example.com/${Buffer.from(`k=${key}`).toString('base64url')}`,
    'https://example.com/?password=%65rrand',
    [key.slice(0, 9), key.slice(9)],
    { [key]: true },
  ];
  for (const value of leaks) expect(await use(world, world.owner.dm, 'echo', { value })).toContain('Refused');
  const result = await use(world, world.owner.dm, 'echo', { value: '/srv/errand/a' });
  expect(got).toEqual(['/srv/errand/a']);
  expect(JSON.parse(result)).toEqual({ path: '/srv/errand/a', lines: `the password:\n${secretMask}` });
});

test('a file is sent without the key that it holds in disguise', async () => {
  const world = await openWorld({ config: noCards });
  await use(world, world.owner.dm, 'write_file', { path: 'a.md', content: 'placeholder' });
  const [path] = readdirSync(world.dataDir, { recursive: true, encoding: 'utf8' }).filter((each) =>
    each.endsWith('a.md'),
  );
  writeFileSync(join(world.dataDir, path), `key ${disguised(disguises[0])}`);
  await use(world, world.owner.dm, 'send_file', { path: 'a.md' });
  expect(world.owner.dm.messages.flatMap(({ file }) => file?.content.toString() ?? [])).toEqual([`key ${secretMask}`]);
});
