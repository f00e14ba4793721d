import { createHmac } from 'node:crypto';
import { expect, test } from 'vitest';
import { minuteMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, openWorld, until } from '../kit/index.ts';
import { freePort } from '../kit/ports.ts';
import { firings, idIn, lastRequest, writing } from './kit.ts';

const options = async () => ({ config: { ...noCards, hooks: { port: await freePort() } } });
const urlIn = ({ text }) => /http\S+/.exec(text)[0];
const post = async (url: string, body = '{}', headers = {}) =>
  (await fetch(url, { method: 'POST', body, headers: { connection: 'close', ...headers } })).status;

async function openWithHook(input = {}) {
  const world = await openWorld(await options());
  const { owner, group } = world;
  const id = idIn(await owner.in(group).asks(`@bot ${call('hook_create', { prompt: 'sum it up', ...input })}`));
  const message = await owner.dm.sees('🔑');
  return { ...world, id, message, url: urlIn(message) };
}

test('each delivery runs the prompt once, and the address reaches neither the group nor a model', async () => {
  const world = await openWithHook();
  const { owner, group, model, url, message, id } = world;
  const deliver = (delivery: string) => post(url, `build ${delivery}`, { 'x-github-delivery': delivery });
  expect((await Promise.all(['1', '1', '2'].map(deliver))).sort()).toEqual([200, 202, 202]);
  await group.sees('You said: sum it up', { times: 2 });
  expect(lastRequest(world)).toMatch(/<result>build \d<\/result>/);
  expect(await owner.in(group).asks('/cron')).toContain(`${id} · hook`);
  await owner.in(group).asks(`@bot ${call('cron_list')}`);
  await owner.dm.asks('what is this?', { quote: message.id });
  expect(lastRequest(world)).toContain('/hooks/[secret hidden]');
  expect(JSON.stringify([model.requests, group.texts])).not.toContain(url.slice(-48));
});

test('the port serves nothing else, and a hook that is paused, renewed or deleted takes nothing', async () => {
  const world = await openWithHook();
  const { owner, admin, group, url, id } = world;
  expect([(await fetch(url)).status, await post(`${url}0`), await post(new URL('/api/overview', url).href)]).toEqual([
    405, 404, 404,
  ]);
  await owner.in(group).asks(`/cron pause ${id}`);
  expect(await post(url)).toBe(503);
  await owner.in(group).asks(`/cron resume ${id}`);
  expect(await admin.in(group).asks(`/cron url ${id}`)).toMatch(/owner/);
  await owner.in(group).asks(`/cron url ${id}`);
  const renewed = urlIn(await owner.dm.sees('🔑', { times: 2 }));
  expect([await post(url), await post(renewed)]).toEqual([404, 202]);
  await group.sees('You said: sum it up', { times: 1 });
  await owner.in(group).asks(`/cron delete ${id}`);
  expect(await post(renewed)).toBe(404);
});

test('a signed hook takes only what its secret signed', async () => {
  const { url, message, group } = await openWithHook({ signed: true });
  const [, secret] = /secret:\n(\S+)/.exec(message.text);
  const signed = { 'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update('héllo').digest('hex')}` };
  expect([await post(url, 'héllo'), await post(url, 'other', signed), await post(url, 'héllo', signed)]).toEqual([
    401, 401, 202,
  ]);
  await group.sees('You said: sum it up', { times: 1 });
});

test('requests are limited in size and rate', async () => {
  const world = await openWithHook();
  const { url, bot, model } = world;
  model.respond(() => 'NO_REPLY');
  expect(await post(url, 'x'.repeat(300_000))).toBe(413);
  const statuses = await Promise.all(Array.from({ length: 33 }, () => post(url)));
  expect(statuses.filter((status) => status === 429)).toHaveLength(3);
  await bot.advance(minuteMs);
  expect(firings(world)).toHaveLength(30);
  expect(await post(url)).toBe(202);
});

test("a body is outside text, which the owner's waiver does not cover", async () => {
  const { url, group } = await openWithHook({ prompt: writing() });
  await post(url);
  await group.sees('needs_human: write_file');
});

test('a result that outside words shaped from private files leaves for another chat only by a card', async () => {
  const { owner, group } = await openWorld(await options());
  await owner.in(group).asks('@bot hello');
  await owner.dm.asks(call('write_file', { path: 'diary', content: 'my plans' }));
  await owner.dm.asks(call('hook_create', { prompt: call('read_file', { path: 'diary' }), to: 'Team' }));
  await post(urlIn(await owner.dm.sees('🔑')));
  await owner.dm.card('my plans').find();
  await group.neverSees('my plans');
  await owner.dm.card('my plans').approve();
  await group.sees('my plans', { times: 1 });
});

test('a delivery that is sent until it is acknowledged runs once, whenever Errand is killed', {
  timeout: 600_000,
}, async () => {
  await crashAtEveryCommit(await options(), async ({ owner }) => {
    await owner.dm.says(call('hook_create', { prompt: 'sum it up' }));
    const url = urlIn(await owner.dm.sees('🔑', { times: 1 }));
    const send = () =>
      fetch(url, { method: 'POST', headers: { 'x-delivery-id': '1' }, signal: AbortSignal.timeout(1000) });
    await until(async () => (await send().catch(() => undefined))?.ok, 'an acknowledgement');
    await owner.dm.sees('You said: sum it up', { times: 1 });
  });
});
