import { expect, test } from 'vitest';
import { hourMs, minuteMs } from '../../src/util/time.ts';
import { call, noCards, openWorld } from '../kit/index.ts';
import { advanceTo, firings, stored } from './kit.ts';

test('a muted chat skips what recurs, and gets a one-off reminder once it is unmuted', async () => {
  const world = await openWorld({ settings: { timezone: 'UTC' } });
  const { owner, group, bot } = world;
  await advanceTo(world, hourMs, 30 * minuteMs);
  await owner.in(group).asks('/loop 10m watch');
  await group.sees('You said: watch');
  await owner.in(group).asks(`@bot ${call('remind', { at: 'in 5m', text: 'once' })}`);
  await owner.in(group).asks(`@bot ${call('remind', { cron: '0 * * * *', text: 'often' })}`);
  await owner.in(group).asks('/mute');
  const before = group.texts;
  await bot.advance(hourMs);
  expect(group.texts).toEqual(before);

  await owner.in(group).says('/unmute');
  await group.sees('⏰ once', { times: 1 });
  await group.neverSees('⏰ often');
  expect(firings(world)).toHaveLength(1);
  await bot.advance(10 * minuteMs);
  expect(firings(world)).toHaveLength(2);
});

test('/clear ends loops and keeps jobs and reminders, and /stop all leaves them all', async () => {
  const world = await openWorld({ config: noCards });
  const { owner, bot } = world;
  await owner.dm.asks(call('remind', { at: 'in 30m', text: 'tea' }));
  await owner.dm.asks(call('cron_create', { at: 'in 30m', prompt: 'report' }));
  await owner.dm.asks('/loop 10m watch');
  await owner.dm.sees('You said: watch');
  await owner.dm.asks('/stop all');
  expect(await stored(world)).toHaveLength(3);

  await owner.dm.says('/clear');
  await owner.dm.card().quote('yes');
  await owner.dm.sees('has ended: watch');
  await bot.advance(hourMs);
  for (const once of ['⏰ tea', 'You said: report', 'You said: watch']) await owner.dm.sees(once, { times: 1 });
});

test('/cron and reminders speak the language of the chat', async () => {
  const { owner, bot } = await openWorld({ settings: { language: 'zh' } });
  expect(await owner.dm.asks('/cron')).toContain('没有你的定时安排');
  expect(await owner.dm.asks('/cron 0 9 * * * 新闻')).toContain('用法');
  await owner.dm.asks(call('remind', { at: '10分钟', text: '喝茶' }));
  expect(await owner.dm.asks('/cron')).toMatch(/提醒 · Olivia: 喝茶\n\s*一次，下次/);
  await bot.advance(hourMs);
  await owner.dm.sees('已延迟');
});

test('in Chinese, times have Chinese weekdays', async () => {
  const { owner } = await openWorld({ settings: { language: 'zh', timezone: 'Asia/Shanghai' } });
  await owner.dm.asks(call('remind', { at: '周五 2100-01-01 00:30', text: '喝茶' }));
  expect(await owner.dm.asks('/cron')).toContain('下次 周五 2100-01-01 00:30');
  expect(await owner.dm.asks('/mute 5')).toMatch(/直到 周[日一二三四五六] \d{4}/);
});
