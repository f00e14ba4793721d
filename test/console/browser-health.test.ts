import { describe, test } from 'vitest';
import { chromiumSuite, lacksChromium, openPage, press, sees, visit } from './browser.ts';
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
});
