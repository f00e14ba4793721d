import { expect, test } from 'vitest';
import { minuteMs } from '../../../src/util/time.ts';
import { crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { startOllama } from '../../standins/ollama.ts';
import { document, photo } from './files.ts';

const model = () => 'ok';

test('a file that was just posted comes with the next question, once, and counts against its poster', async () => {
  const world = await openWorld({ model });
  const { alice, owner, group, bot } = world;
  await alice.in(group).says('', { files: [photo] });
  await alice.in(group).says('', { files: [document('error.log', 'disk full')] });
  expect(await bot.rows('SELECT person FROM errand_uploads')).toEqual([]);
  await alice.in(group).asks('@bot what is wrong there?');
  expect(world.model.requests[0].images).toHaveLength(1);
  expect(world.model.requests[0].fresh).toMatch(/posted-earlier-by="Alice"[^>]*>disk full/);
  await alice.in(group).asks('@bot thanks');
  expect(world.model.requests[1].fresh).not.toContain('<attachment');

  await alice.in(group).says('', { files: [document('b.log', 'no route')] });
  await owner.in(group).asks('@bot and that?');
  expect(world.model.requests[2].fresh).toContain('no route');
  expect(await bot.rows('SELECT DISTINCT person FROM errand_uploads')).toEqual([{ person: alice.id }]);
});

test('old files are never downloaded, nor any where the bot does not listen', async () => {
  const { alice, bob, owner, group, bot } = await openWorld({ model });
  await alice.in(group).says('', { files: [photo] });
  await bot.advance(6 * minuteMs);
  await bob.in(group).asks('@bot hello');
  await bot.advance(30 * minuteMs);
  await alice.in(group).asks('@bot hello');
  await owner.in(group).asks('/session.set trigger.context 0');
  await alice.in(group).says('', { files: [photo] });
  await alice.in(group).asks('@bot hello');
  expect(await bot.rows('SELECT person FROM errand_uploads')).toEqual([]);
});

test('only the model hears that an earlier file is over the quota', async () => {
  const world = await openWorld({ model, settings: { 'attachments.personMB': 0.001 } });
  const alice = world.alice.in(world.group);
  await alice.says('', { files: [document('big.txt', 'x'.repeat(5000))] });
  expect(await alice.asks('@bot hello')).toBe('ok');
  expect(world.model.requests[0].fresh).toContain('attachments.personMB');
});

test("a picture in a tool's result reaches Ollama", async () => {
  const { config, chats, replies } = await startOllama({ capabilities: ['completion', 'tools', 'vision'] });
  const { owner } = await openWorld({
    config: { providers: { local: config } },
    settings: { model: 'local/qwen3:latest' },
  });
  await owner.dm.asks('keep', { files: [photo] });
  const [, path] = /path="([^"]+)"/.exec(chats[0].messages.at(-1).content);
  replies.push({ tool_calls: [{ function: { name: 'read_file', arguments: { path } } }] });
  await owner.dm.asks('look again');
  expect(chats.at(-1).messages.slice(-2)).toMatchObject([
    { role: 'tool' },
    { images: [photo.content.toString('base64')] },
  ]);
});

test('a posted file survives a crash at every commit', { timeout: 180_000 }, () =>
  crashAtEveryCommit({}, async ({ alice, group }) => {
    await alice.in(group).says('', { files: [document('error.log', 'disk full')] });
    await alice.in(group).says('@bot what is wrong there?');
    await group.sees('disk full', { times: 1 });
  }),
);
