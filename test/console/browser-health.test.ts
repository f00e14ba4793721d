import { describe, test } from 'vitest';
import { until } from '../kit/index.ts';
import { chromiumSuite, lacksChromium, openPage, press, region, sees, visit } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a dead letter appears under Health as it happens, and can be dismissed', async () => {
    const { api, owner, platform } = await openConsole({ expectedErrors: /could not be handled/ });
    const page = await openPage(api);
    await visit(page, 'Health');
    platform.say(owner.account, owner.dm.room, '<b>garbled</b>', { fields: { entities: 7 } });
    await sees(page, '<b>garbled</b>');
    await press(page, 'Dismiss');
    await sees(page, 'Everything that arrived was handled');
  });

  test.each([
    ['a 429', { code: 429, description: 'Too Many Requests', retryAfter: 1 }, /Too Many Requests/],
    ['a 502', { code: 502, description: 'Bad Gateway' }, /Bad Gateway/],
    ['no answer', 'hang', /has not answered/],
  ] as const)('while sends get %s, Health names the chat and the cause', async (_, fault, cause) => {
    const { api, bot, platform, owner, group } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Health');
    let isTried = false;
    platform.fail('sendMessage', { with: fault, when: () => (isTried = true) });
    platform.say(owner.account, group.room, '/whoami');
    await until(() => isTried, 'the answer to be tried');
    if (fault === 'hang') bot.clock.jump(5000);
    await sees(region(page, 'Delayed deliveries').getByRole('row', { name: 'Team' }), cause);
    await page.getByRole('link', { name: 'Health 1' }).waitFor();
  });

  test('a delivery to someone who blocked the bot bears her name, and can be dismissed', async () => {
    const { api, platform, trusted } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Health');
    platform.blockDms(trusted.account);
    await trusted.dm.says('anyone there?');
    await press(page.getByRole('row', { name: 'Tara' }), 'Dismiss');
    await sees(page, 'No delivery has failed');
    await page.getByRole('link', { name: 'Health', exact: true }).waitFor();
  });
});
