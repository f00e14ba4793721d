import { readFile, writeFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { linkTo } from '../../src/console/client.ts';
import { isAgent, script, taskOf } from '../features/workflow/kit.ts';
import { call, noCards, puppet, until } from '../kit/index.ts';
import { chromiumSuite, confirm, lacksChromium, openPage, press, region, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

const views = {
  en: ['Sessions', 'Approvals', 'Chat', 'Playground', 'Schedules', 'People', 'Settings', 'Usage', 'Health'],
  zh: ['会话', '审批', '聊天', '演练场', '定时任务', '用户', '设置', '用量', '运行状况'],
};
const phone = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('every view loads on a new bot, and says what will appear there', async () => {
    const page = await openPage((await openConsole()).api);
    const hints: Record<string, string> = {
      Sessions: 'Nobody has spoken',
      Approvals: 'Nothing is waiting',
      Chat: 'Ask for anything',
      Playground: 'Pick someone below',
      Schedules: 'Nothing is scheduled',
      People: 'telegram:1002',
      Settings: 'local/test',
      Usage: 'No model has been called',
      Health: 'No delivery has failed',
    };
    expect(page.url()).not.toContain('token');
    for (const view of views.en) {
      await visit(page, view);
      await sees(page.getByRole('main'), hints[view] as string);
    }
    expect(await page.evaluate(() => document.cookie)).toBe('');
    await page.reload();
    await sees(page, 'No delivery has failed');
  });

  test('every view of a busy bot fits a phone, in Chinese and in the dark', async () => {
    const { api, owner, group } = await openConsole();
    const long = 'W'.repeat(200);
    await owner.in(group).asks(`@bot ${call('remind', { text: long, cron: '0 9 * * *' })}`);
    await owner.in(group).asks(`@bot ${call('create_subtask', { task: long })}`);
    await api.say('group', `@bot ${long}`);
    const page = await openPage(api, { ...phone, locale: 'zh-CN', colorScheme: 'dark' });
    const overflow = () =>
      page.evaluate(() => [...document.querySelectorAll('html, main')].map((box) => box.scrollWidth - box.clientWidth));
    for (const view of views.zh) {
      await visit(page, view);
      expect([view, await overflow(), await page.getByRole('alert').count()]).toEqual([view, [0, 0], 0]);
    }
    await visit(page, '会话');
    await region(page, '全部会话').getByRole('link', { name: 'Team' }).click();
    await sees(region(page, '时间线'), '等待批准');
    await sees(page, '需要主人批准');
    expect(await overflow()).toEqual([0, 0]);
  });

  test('the language and the theme are remembered', async () => {
    const page = await openPage((await openConsole({ settings: { language: 'zh' } })).api);
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await press(page, 'English');
    const light = await paper();
    await press(page, 'Light or dark');
    await page.reload();
    await sees(page, 'Nobody has spoken');
    expect(await paper()).not.toBe(light);
  });

  test("a subtask's card marks its chat, and the subtask is stopped, followed up and deleted", async () => {
    const { api, owner, group } = await openConsole({
      config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } },
    });
    // The page may ask for the subtask once more as it goes.
    const page = await openPage(api, { expectedErrors: /404/ });
    const tree = region(page, 'All sessions');
    await owner
      .in(group)
      .says(`@bot ${call('create_subtask', { name: 'Builder', task: call('bash', { command: 'make' }) })}`);
    await sees(tree.getByRole('link', { name: 'Team' }), 'Needs approval');
    const builder = tree.getByRole('link', { name: 'Builder' });
    await sees(builder, 'Needs approval');

    await builder.click();
    await sees(page.getByRole('article'), 'command: make');
    await press(page, 'Stop');
    await sees(builder, 'Stopped');
    await page.getByRole('article').waitFor({ state: 'detached' });

    await write(page, 'never mind');
    await sees(builder, 'Completed');
    await sees(region(page, 'Timeline'), 'You said: never mind');

    await press(page, 'Delete');
    await press(page.getByRole('dialog'), 'Cancel');
    expect(await builder.count()).toBe(1);
    await confirm(page, 'Delete');
    await builder.waitFor({ state: 'detached' });
    await page.getByRole('heading', { name: 'Team', level: 2 }).waitFor();
  });

  test('a denial takes its reason to the model and the audit log', async () => {
    const { api, owner } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Approvals');
    await owner.dm.says(call('create_subtask', { task: 'Look' }));
    await page.getByLabel('Reason').fill('not today');
    await press(page, 'Deny');
    await owner.dm.sees(/create_subtask gave: .*not today/s);
    await sees(region(page, 'Audit log').getByRole('row', { name: 'Denied' }), 'not today');
  });

  test('a question is answered in words', async () => {
    const { api, owner } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Approvals');
    await owner.dm.says(call('ask_user', { question: 'Which day?', options: ['Monday', 'Friday'] }));
    await page.getByRole('button', { name: 'Friday' }).waitFor();
    await write(page, 'Sunday');
    await owner.dm.sees(/ask_user gave: .*Sunday/s);
  });

  test("the time chart puts a workflow's agents where they ran", async () => {
    const world = await openConsole({
      config: noCards,
      model: (request) => {
        if (!isAgent(request)) return puppet(request);
        world.bot.clock.jump(taskOf(request) === 'one' ? 20_000 : 60_000);
        return 'done';
      },
    });
    const body = "await agent('one', { label: 'first' }); await agent('two', { label: 'second' });";
    await world.owner.dm.says(call('run_workflow', { script: script(body) }));
    await world.owner.dm.sees('Heard');
    const page = await openPage(world.api);
    await page.getByRole('link', { name: 'Olivia' }).click();
    const box = (name: string) =>
      until(
        async () =>
          (await region(page, 'Time chart')
            .getByRole('listitem')
            .filter({ hasText: name })
            .getByRole('img')
            .boundingBox()) ?? undefined,
        `the bar of ${name}`,
      );
    const [first, second] = [await box('first'), await box('second')];
    expect(second.x).toBeGreaterThanOrEqual(first.x + first.width - 1);
    expect(second.width).toBeGreaterThan(first.width * 2);
  });

  test('levels are given, found and changed', async () => {
    const { api, bot, alice, group } = await openConsole();
    await alice.in(group).asks('@bot hello');
    const page = await openPage(api);
    await visit(page, 'People');
    await page.getByLabel('Their id').fill('telegram:77');
    await press(page, 'Set level');
    await sees(page, 'is now trusted (level 1) everywhere');

    await page.getByLabel('Their id').fill(alice.id);
    await page.getByLabel('Where it holds').selectOption('Team');
    await press(page, 'Set level');
    await page.getByRole('searchbox').fill('ali');
    await until(async () => (await page.getByRole('row').count()) === 2, 'Alice to be listed alone');
    await page.getByLabel('Level of Alice in Team').selectOption('Admin (2)');
    await press(page, 'Save');
    await sees(page, 'is now admin (level 2) in this group');
    expect(await bot.rows(`SELECT level FROM levels WHERE person = '${alice.id}'`)).toEqual([{ level: 2 }]);
  });

  test('a setting is changed on one layer and reset, and a bad value is explained', async () => {
    const { api, owner, group } = await openConsole();
    await owner.in(group).asks('@bot hello');
    const page = await openPage(api, { expectedErrors: /400/ });
    await visit(page, 'Settings');
    await page.getByLabel('Settings of').selectOption('Team (telegram · group)');
    await sees(page, 'The narrowest layer wins');
    const row = page.getByRole('group').filter({ has: page.getByText('maxSteps', { exact: true }) });
    await row.getByText('maxSteps').click();
    await row.getByRole('radio', { name: 'place' }).check();

    await write(row, 'many');
    await sees(page.getByRole('status'), /maxSteps.*number/);
    expect(await row.getByRole('textbox').inputValue()).toBe('many');
    await write(row, '7');
    await sees(row, '7 place');
    expect(await owner.in(group).asks('/session maxSteps')).toContain('7');
    await press(row, 'Reset');
    await sees(row, '50 default');
  });

  test('a job is edited, paused, run and resumed', async () => {
    const { api, owner } = await openConsole({ config: noCards });
    const page = await openPage(api);
    await visit(page, 'Schedules');
    await owner.dm.asks(call('cron_create', { prompt: 'The news', cron: '0 9 * * *' }));
    const row = page.getByRole('row', { name: 'Olivia' }).first();
    await press(row, 'Edit');
    await row.getByLabel('Prompt or text').fill('The weather');
    await row.getByLabel('When').fill('30 7 * * *');
    await press(row, 'Save');
    await sees(row, 'cron 30 7 * * *');
    await press(row, 'Pause');
    await sees(row, 'paused');
    await press(row, 'Run now');
    await owner.dm.sees('You said: The weather', { times: 1 });
    await press(row, 'Resume');
    await sees(row, /\*, next/);
  });

  test('a schedule is deleted, and a failed delivery is sent again', async () => {
    const { api, bot, platform, trusted } = await openConsole();
    const page = await openPage(api);
    await visit(page, 'Schedules');
    await trusted.dm.asks(call('remind', { text: 'Water the plants', cron: '0 9 * * *' }));
    await confirm(page.getByRole('row', { name: 'Water the plants' }), 'Delete');
    await sees(page, 'Nothing is scheduled');
    expect(await bot.rows('SELECT id FROM schedules')).toEqual([]);

    await visit(page, 'Health');
    platform.blockDms(trusted.account);
    await trusted.dm.says('anyone there?');
    await sees(page, 'bot was blocked');
    platform.blockDms(trusted.account, false);
    await press(page, 'Retry');
    await trusted.dm.sees('You said: anyone there?');
    await sees(page, 'No delivery has failed');
  });

  test('usage is charted as it is spent', async () => {
    const usage = { input: 1000, cacheRead: 750, output: 200 };
    const { api, owner } = await openConsole({ model: () => ({ text: 'Hello', usage }) });
    const page = await openPage(api);
    await visit(page, 'Usage');
    await owner.dm.asks('hi');
    const today = region(page, 'Tokens by day').getByRole('img').last();
    expect(await today.getAttribute('aria-label')).toMatch(/From cache: 750\n.*Other input: 250\nOutput: 200/s);
    await sees(region(page, 'By model'), '75%');
  });

  test('older lines load on demand', async () => {
    const { api } = await openConsole();
    for (let line = 1; line <= 45; line++) await api.say('group', `line ${line}.`);
    const page = await openPage(api);
    await visit(page, 'Playground');
    await sees(page, 'line 45.');
    expect(await page.getByText('line 1.').count()).toBe(0);
    await press(page, 'Show more');
    await api.say('group', 'line 46.');
    await sees(page, 'line 46.');
    await sees(page, 'line 1.');
    expect(await page.getByText(/^line \d+\.$/).count()).toBe(46);
  });

  test('while the bot is away the page says so and keeps what was typed, and then it goes on', async () => {
    const { api, bot, configFile } = await openConsole();
    const page = await openPage(api, { expectedErrors: /ERR_/ });
    await visit(page, 'Chat');
    await bot.stop();
    await sees(page.getByRole('alert'), 'not answering');
    await write(page, 'still there?');
    await sees(page.getByRole('status'), 'did not answer');
    expect(await page.getByRole('textbox').inputValue()).toBe('still there?');

    const { port } = new URL(page.url());
    await writeFile(configFile, (await readFile(configFile, 'utf8')).replace('port: 0', `port: ${port}`));
    await bot.start();
    await page.getByRole('alert').waitFor({ state: 'detached' });
    await page.getByText('did not answer').waitFor({ state: 'detached' });
    await press(page, 'Send');
    await sees(page, 'You said: still there?');
  });

  test('a browser that has lost its token is told how to sign in, until another tab has done so', async () => {
    const { api } = await openConsole();
    const page = await openPage(api, { expectedErrors: /401/ });
    await page.evaluate(() => localStorage.clear());
    await page.reload();
    await sees(page.getByRole('alert'), 'Open the link');
    await page.getByRole('link', { name: 'Chat', exact: true }).click();
    await write(page, 'hello');
    await sees(page.getByRole('status'), 'not signed in');
    await (await page.context().newPage()).goto(linkTo(await api.address()));
    await until(async () => (await page.getByText('not signed in').count()) === 0, 'both notices to go');
  });
});
