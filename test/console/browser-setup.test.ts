import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildProcessWorld } from '../kit/index.ts';
import { chromiumSuite, confirm, lacksChromium, openPage, press, sees, visit } from './browser.ts';
import { consoleOf, openConsole } from './kit.ts';

const beside = (field) =>
  field.evaluate((input) => document.getElementById(input.getAttribute('aria-describedby')).textContent);

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a newcomer goes from a first start to a bot that answers in a group', async () => {
    const world = await buildProcessWorld();
    const { bot, model, platform, owner, group, configDir, configFile } = world;
    // Tests run side by side, so the usual port is the one default that cannot stay.
    writeFileSync(configFile, 'console: { port: 0 }\n');
    await bot.start();
    const page = await openPage(consoleOf(world));
    const field = (label: string) => page.getByLabel(label, { exact: true });

    await page.getByRole('radio', { name: 'Ollama' }).check();
    await field("The server's address").fill(new URL(model.baseUrl).host);
    await field('API key').fill('sk-wrong-key');
    await field('Model').fill('test');
    await press(page, 'Save');
    await sees(page, 'Save it anyway');
    expect(await beside(field('API key'))).toMatch(/refused the API key/);
    expect(readdirSync(configDir)).toEqual(['errand.yaml']);
    model.violations.length = 0;
    await field('API key').fill(` "${model.apiKey}" `);
    await press(page, 'Save');
    await sees(page, 'local/test answers');

    await sees(page, 'BotFather');
    await press(page, 'Save');
    await sees(page, 'Fill this in.');
    await field('Telegram bot token').fill(platform.token);
    await field('API address').fill(platform.apiRoot);
    await press(page, 'Save');

    platform.say(owner.account, owner.dm.room, await page.getByText(/^\/claim \w+$/).innerText());
    await owner.dm.sees(/You are my owner/);
    await sees(page, 'Add the bot to a group');
    await owner.in(group).says('@bot hello');
    await group.sees(/You said.*hello/);
    await sees(page, 'It has answered in Team.');

    const [written, secrets] = [configFile, join(configDir, '.env')].map((path) => readFileSync(path, 'utf8'));
    for (const secret of [model.apiKey, platform.token]) {
      expect(secrets).toContain(`=${secret}\n`);
      expect(written + (await page.content())).not.toContain(secret);
    }
  });

  test("a persona is written and removed, and the doctor's findings and the log are read", async () => {
    const { api, bot, configDir } = await openConsole();
    const page = await openPage(api);
    const tab = (name: string) => page.getByRole('radio', { name, exact: true }).click();
    await visit(page, 'Set-up');
    await tab('Personas');
    await page.getByLabel('Name', { exact: true }).fill('pirate');
    await page.getByLabel('The character').fill('You talk like a pirate.');
    await press(page, 'Save');
    await page.locator('summary', { hasText: 'pirate' }).click();
    await confirm(page, 'Remove');
    await sees(page, 'Nothing is set up here yet.');
    expect(readdirSync(join(configDir, 'personas'))).toEqual([]);

    await tab('Doctor');
    await press(page, 'Run the checks');
    await sees(page, 'local/test answers');
    bot.core.log.warn('The kettle is empty.');
    await tab('Log');
    await sees(page, 'The kettle is empty.');
  });
});
