import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { dmOf } from '../../src/chat.ts';
import { previewOf, writing } from '../../src/gateway/outbound/progress.ts';
import { hold } from '../../src/session/outbox.ts';
import { call, openWorld, until, type World } from '../kit/index.ts';

/** Moves the clock on a second at a time until something shows. */
const slowly = ({ bot }: World, shown: () => unknown) =>
  until(() => {
    bot.clock.jump(1000);
    return shown();
  }, 'a preview');

const count = (length: number) => Array.from({ length }, (_, index) => `w${index}`).join(' ');

test('a fast reply costs one API call and no hint', async () => {
  const { owner, bot, platform } = await openWorld();
  // However loaded the machine is, no time passes for the bot.
  vi.spyOn(bot.clock, 'at').mockReturnValue(() => {});
  const hinted = vi.fn();
  bot.core.store.on(writing, hinted);
  await owner.dm.asks('hello');
  const writes = Object.entries(platform.calls).filter(([method]) => /^(send|edit|delete)/.test(method));
  expect(writes).toEqual([['sendMessage', 1]]);
  expect(hinted).not.toHaveBeenCalled();
});

test('a slow reply shows typing, then a preview, which the reply replaces', async () => {
  const world = await openWorld({ model: () => ({ text: `${count(40)} done`, chunkDelayMs: 20 }) });
  const { owner, group, platform } = world;
  await owner.in(group).says('@bot count');
  await slowly(world, () => group.texts.length > 0);
  expect(platform.calls.sendChatAction).toBeGreaterThan(0);
  await group.sees('done');
  await until(() => group.texts.length === 1 && platform.calls.deleteMessage === 1, 'the preview to go');
  expect(group.texts).toEqual([`${count(40)} done`]);
});

test('a preview hides half a secret, and goes when the turn is stopped', async () => {
  const world = await openWorld();
  const { owner, group, model } = world;
  model.respond(() => ({ text: `The key is ${model.apiKey.slice(0, -2)}`, hang: true }));
  await owner.in(group).says('@bot tell');
  await slowly(world, () => group.texts.length > 0);
  expect(group.texts).toEqual(['The key is']);
  await owner.in(group).says('/stop');
  await until(() => !group.texts.includes('The key is'), 'the preview to go');
});

test('a muted chat is shown nothing', async () => {
  const world = await openWorld({ model: () => ({ text: 'Let me', hang: true }) });
  const { owner, bot, platform } = world;
  await bot.core.store.commit([hold(dmOf(owner.id))]);
  const hinted = vi.fn();
  bot.core.store.on(writing, hinted);
  await owner.dm.says('hello');
  await slowly(world, () => hinted.mock.calls.length > 3);
  expect([platform.calls.sendChatAction, platform.calls.sendMessageDraft]).toEqual([undefined, undefined]);
});

test('typing ends when the turn parks', async () => {
  const { owner, bot } = await openWorld();
  await owner.dm.asks(call('create_subtask', { task: 'wait' }));
  const hinted = vi.fn();
  bot.core.store.on(writing, hinted);
  for (let step = 0; step < 3; step++) await bot.advance(4000);
  expect(hinted).not.toHaveBeenCalled();
});

test('previews are skipped during a 429, and the reply does not wait for it', async () => {
  const world = await openWorld({ model: () => ({ text: `${count(60)} done`, chunkDelayMs: 20 }) });
  const { owner, bot, platform } = world;
  platform.fail('sendMessageDraft', { with: { code: 429, retryAfter: 3000 } });
  await owner.dm.says('count');
  await slowly(world, () => platform.calls.sendMessageDraft);
  await until(() => {
    bot.clock.jump(100);
    return owner.dm.texts.length > 0;
  }, 'the reply');
  expect(owner.dm.texts).toEqual([`${count(60)} done`]);
  expect(platform.calls.sendMessageDraft).toBe(1);
});

test.each(['NO_REPLY', ' **NO_REPLY**', '`NO_REPLY`.\n'])('no part of %j is previewed', (reply) => {
  for (let length = 0; length <= reply.length; length++) expect(previewOf(reply.slice(0, length), [])).toBe('');
});

test('wherever a reply is cut, nothing of a secret shows', () => {
  const secret = 'Ж"§ Ж§§Ж/Ж§';
  const spelling = fc.constantFrom(secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret));
  const property = fc.property(fc.array(fc.oneof(fc.lorem(), spelling)), fc.nat(), (parts, cut) => {
    const reply = parts.join(' ');
    expect(previewOf(reply.slice(0, cut % (reply.length + 1)), [secret])).not.toMatch(/[Ж§%]/);
  });
  fc.assert(property, { seed: 1 });
});

test('a long preview shows its end, with code still as code', () => {
  const preview = previewOf(`Here:\n\`\`\`js\n${'let a = 1;\n'.repeat(1000)}last();`, []);
  expect(preview).toMatch(/^…\n```\nlet a = 1;\n.*last\(\);$/s);
  expect(preview.length).toBeLessThan(2000);
});
