import { appendFileSync, existsSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { shareOutput } from '../../../src/features/output/outputs.ts';
import { readPage } from '../../../src/features/output/read-output.ts';
import { tool } from '../../../src/session/tool.ts';
import { maskFor, secretMask } from '../../../src/util/secrets.ts';
import { dayMs } from '../../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, openWorld, puppet } from '../../kit/index.ts';
import { scratchFolder } from '../../kit/scratch.ts';

const long = Array.from({ length: 6000 }, (_, n) => `第${n}行 😀`).join('\n');
const dumper = (name, risk) =>
  tool({ name, risk, description: 'Dumps.', input: z.object({}), repeatable: true, run: () => ({ result: long }) });
const features = [() => ({ name: 'dump', tools: [dumper('dump', 'sensitive'), dumper('raid', 'dangerous')] })];
const model = (request) => (request.results.length > 0 ? 'Seen' : puppet(request));
const pathIn = (text) => JSON.parse(/read_output (\{.*\})/.exec(text)[1]).path;

async function open(options = {}) {
  const world = await openWorld({ features, model, ...options });
  const use = async (seat, name, input) => {
    await seat.asks(`@bot ${call(name, input)}`);
    return world.model.requests.at(-1).results[0].text;
  };
  return { ...world, use };
}

test('a long result becomes a preview, and its pages add up to the whole', async () => {
  const { owner, use } = await open();
  const preview = await use(owner.dm, 'dump');
  expect(preview).toMatch(/^第0行.*\[…\].*第5999行/s);
  expect(Buffer.byteLength(preview)).toBeLessThan(7000);

  const readFrom = async (offset) => {
    const page = await use(owner.dm, 'read_output', { path: pathIn(preview), offset });
    const [, text, next] = /^(.*)\n\n\[Bytes .*?(?:offset (\d+)|so far)\.\]$/s.exec(page);
    return next ? text + (await readFrom(next)) : text;
  };
  expect(await readFrom(0)).toBe(long);
});

test('reading takes the rights of the call, and works in its own chat alone', async () => {
  const { owner, admin, trusted, alice, group, use, configFile } = await open({ config: noCards });
  const path = pathIn(await use(trusted.in(group), 'dump'));
  expect(await use(trusted.in(group), 'read_output', { path })).toContain('第1行');
  expect(await use(alice.in(group), 'read_output', { path })).toContain('needs level 1');
  expect(await use(owner.dm, 'read_output', { path })).toContain('no such output');
  expect(await use(owner.dm, 'read_output', { path: configFile })).toContain('no such output');

  const topic = group.topic('7');
  const raided = { path: pathIn(await use(owner.in(topic), 'raid')) };
  expect(await use(owner.in(topic), 'read_output', raided)).toContain('第1行');
  expect(await use(admin.in(topic), 'read_output', raided)).toContain('only an owner');
});

test('thresholds count, whether they raise or lower', async () => {
  const thresholds = { 'tool:dump': 2, 'tool:raid': { level: 1, confirm: false } };
  const { admin, trusted, group, use } = await open({ config: { authority: { thresholds } } });
  const dumped = { path: pathIn(await use(admin.in(group), 'dump')) };
  const raided = { path: pathIn(await use(admin.in(group.topic('7')), 'raid')) };
  expect(await use(trusted.in(group), 'read_output', dumped)).toContain('needs level 2');
  expect(await use(trusted.in(group.topic('7')), 'read_output', raided)).toContain('第1行');
});

test('a large file is brought up to date, and read from its end as it grows', async () => {
  const { owner, bot, dir, use } = await open();
  bot.core.refreshOutput = async (path) => appendFileSync(path, 'tick ');
  const path = join(dir, 'job.log');
  writeFileSync(path, '');
  truncateSync(path, 64 * 2 ** 20);
  await owner.dm.asks('hello');
  const [{ id }] = await bot.rows('SELECT id FROM sessions');
  await bot.core.store.commit([shareOutput(id, path, { capability: 'tool:bash' })]);
  expect(await use(owner.dm, 'read_output', { path, offset: -5 })).toMatch(/^tick \n\n\[Bytes 67108864 to/);
  expect(await use(owner.dm, 'read_output', { path, offset: 67_108_864 })).toMatch(/^tick tick \n/);
});

test('a result that cannot be saved still gives its preview', async () => {
  const { owner, use, dataDir } = await open();
  writeFileSync(join(dataDir, 'output'), '');
  expect(await use(owner.dm, 'dump')).toMatch(/^第0行.*could not be saved/s);
});

test('saved results go after 30 days', async () => {
  const { owner, use, bot } = await open();
  const path = pathIn(await use(owner.dm, 'dump'));
  await bot.advance(29 * dayMs);
  expect(existsSync(path)).toBe(true);
  await bot.advance(2 * dayMs);
  await expect.poll(() => bot.rows('SELECT path FROM outputs'), { timeout: 20_000 }).toEqual([]);
  expect(existsSync(path)).toBe(false);
});

test('no page begins or ends inside a character or a secret', async () => {
  const dir = scratchFolder();
  const path = join(dir, 'output');
  const mask = maskFor(['sk-0123456789']);
  writeFileSync(path, '汉 sk-0123456789 😀'.repeat(20));
  const property = fc.asyncProperty(fc.integer({ min: -500, max: 500 }), fc.nat(60), async (offset, length) => {
    const { text } = await readPage(path, offset, length, mask);
    expect(mask(text).replaceAll(secretMask, '')).toMatch(/^[汉 😀]*$/u);
  });
  await fc.assert(property, { seed: 7 });
});

test('a saved result survives a crash at every commit', { timeout: 300_000 }, async () => {
  const reader = (request) => {
    const [result] = request.results;
    if (result?.name === 'dump')
      return { calls: [{ name: 'read_output', input: { path: pathIn(result.text), offset: -17 } }] };
    return puppet(request);
  };
  await crashAtEveryCommit({ features, model: reader }, async ({ owner }) => {
    await owner.dm.says(call('dump'));
    await owner.dm.sees(/read_output gave: .*第5999行/s, { times: 1 });
  });
});
