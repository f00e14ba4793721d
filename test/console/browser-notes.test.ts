import { describe, expect, test } from 'vitest';
import { call } from '../kit/index.ts';
import { chromiumSuite, lacksChromium, openPage, press, sees, visit } from './browser.ts';
import { openConsole } from './kit.ts';

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a note is shown as text, and can be edited', async () => {
    const { api, owner } = await openConsole();
    await owner.dm.asks(call('remember', { text: '<b>Tea</b> at four' }));
    const page = await openPage(api);
    await visit(page, 'Notes');
    await sees(page, '<b>Tea</b> at four');
    await press(page, 'Edit');
    await page.getByLabel('The note').fill('Tea at five');
    await press(page, 'Save');
    await sees(page, 'Tea at five');
    expect(await owner.dm.asks('/memory')).toContain('Tea at five');
  });

  test('an edit keeps the lines of a note', async () => {
    const { api, owner } = await openConsole();
    await owner.dm.asks(call('remember', { text: 'Room 4\n12 chairs' }));
    const page = await openPage(api);
    await visit(page, 'Notes');
    await press(page, 'Edit');
    await page.getByLabel('The note').pressSequentially('!');
    await press(page, 'Save');
    await sees(page, 'Saved.');
    expect(await api.list('/notes')).toMatchObject([{ text: expect.stringContaining('4\n12') }]);
  });
});
