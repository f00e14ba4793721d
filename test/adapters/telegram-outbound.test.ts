import { expect, test } from 'vitest';
import { ada, dm, group, start } from './telegram-kit.ts';

test('a message comes in and is answered', async () => {
  const { telegram, bot } = await start();
  const id = telegram.say(ada, group, '@bot hello');
  expect(await bot.next()).toMatchObject({ id, text: 'hello', mentionsBot: true });
  await bot.send(group, { text: '**Hi** `x`', markdown: true, replyTo: id, buttons: [{ label: 'a', data: 'b' }] });
  expect(telegram.seen(group)).toMatchObject([{ text: 'Hi x', replyTo: id }]);
  await bot.send(dm, { text: 'f', file: { name: 'a 文.txt', text: 'abc' } });
  expect(telegram.seen(dm)).toMatchObject([{ text: 'f', file: { name: 'a 文.txt', content: Buffer.from('abc') } }]);
  expect(await telegram.press(ada, group, telegram.seen(group)[0].id, 'b')).toBe('');
});
