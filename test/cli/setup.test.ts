import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { cleaned } from '../../src/setup/typed.ts';
import { buildProcessWorld, call, until } from '../kit/index.ts';
import { builtCommand } from '../kit/process-bot.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { startDiscord } from '../standins/discord.ts';
import { errand, startSearxng } from './kit.ts';

const lacksTmux = spawnSync('tmux', ['-V']).status !== 0;

function runSetup(configFile: string, env: string[] = []) {
  const socket = join(scratchFolder(), 'tmux');
  const tmux = (...args: string[]) =>
    execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', socket, ...args], { encoding: 'utf8' });
  const command = ['env', '-i', 'TERM=xterm', ...env, process.execPath, builtCommand, 'setup', '--config', configFile];
  tmux('new-session', '-d', '-x', '100', '-y', '200', 'sh', '-c', '"$@"; echo "exit $?"; cat', 'sh', ...command);
  onTestFinished(() => void tmux('kill-server'));
  const screen = () => tmux('capture-pane', '-p', '-J');
  const shows = (pattern: RegExp) =>
    until(
      () => pattern.test(screen()),
      () => `${pattern} in:\n${screen()}`,
    );
  const asks = (question: string) => shows(new RegExp(`[◆▲] {2}${question}`));
  const keys = (...names: string[]) => tmux('send-keys', ...names);
  const submit = async (key = 'Enter') => {
    const before = screen();
    keys(key);
    await until(() => screen() !== before, 'the answer to be taken');
  };
  return {
    screen,
    shows,
    keys,
    asks,
    async type(question: string, text = '') {
      await asks(question);
      if (text) keys('C-u', ';', 'send-keys', '-l', '--', text);
      await submit();
    },
    async pick(question: string, label: string) {
      await asks(question);
      const chosen = () => screen().split('◆').at(-1)?.split('● ')[1] ?? '';
      while (!chosen().startsWith(label)) await submit('Down');
      await submit();
    },
  };
}

test.each(['sk-1', ' sk-1\t', '"sk-1"', '“sk-1”', 'export MY_KEY="sk-1"', 'sk-1\u200b'])(
  '%j is read as the key',
  (typed) => {
    expect(cleaned(typed)).toBe('sk-1');
  },
);

test('without a terminal it names the file to copy', async () => {
  const { code, err } = await errand('setup', '--config', join(scratchFolder(), 'errand.yaml'));
  expect([code, err]).toEqual([1, expect.stringMatching(/needs a terminal.*errand.example.yaml/)]);
});

describe.skipIf(lacksTmux && !process.env.CI)('on a real terminal (needs tmux)', () => {
  test('wrong answers are caught, and the config starts a bot where members may ask to delegate', async () => {
    const { configFile, configDir, model, platform, bot, owner, alice, group } = await buildProcessWorld();
    const discord = await startDiscord();
    onTestFinished(() => discord.close());
    // The stand-ins' addresses are all that is there to begin with.
    const adapters = `adapters:
  telegram: { token: "1:old", apiRoot: "${platform.apiRoot}" } # my own relay
  discord: { token: old.token, apiRoot: "${discord.adapterConfig.discord.apiRoot}" }\n`;
    writeFileSync(configFile, `# Olivia's bot\nconsole: { port: 0 }\n${adapters}`);
    const { type, pick, shows, screen } = runSetup(configFile);

    await pick('Which provider', 'Ollama');
    await type("The server's address", new URL(model.baseUrl).host);
    await type('API key', 'sk-wrong-key');
    await type('Model', 'test');
    await shows(/refused the API key/);
    await pick('That did not work', 'Answer again');
    await type('Which provider');
    await type("The server's address");
    await type('API key', ` "${model.apiKey}" `);
    await type('Model', 'test');
    await shows(/local\/test answers/);
    await type('Keep this Telegram bot');
    await type('Telegram bot token', platform.token);
    await type('Keep this Discord bot');
    await type('Discord bot token', discord.adapterConfig.discord.token);
    await shows(/https:\/\/discord.com\/oauth2\/authorize\?client_id=\d+/);
    await type('Connect another');
    await type('Time zone', 'Mars');
    await shows(/Give a zone such as/);
    await type('Time zone', 'new york');
    await pick('Web search', 'SearXNG');
    await type("SearXNG's address", await startSearxng());
    await pick('Who may', 'Any member');
    await shows(/errand start --config.*\/claim.*exit 0/s);

    const [written, secrets] = [configFile, join(configDir, '.env')].map((path) => readFileSync(path, 'utf8'));
    expect(written).toMatch(/^# Olivia's bot\n.*# my own relay/s);
    expect(parse(written)).toMatchObject({ settings: { timezone: 'America/New_York' }, search: { type: 'searxng' } });
    for (const secret of [model.apiKey, platform.token, discord.adapterConfig.discord.token]) {
      expect(secrets).toContain(`=${secret}\n`);
      expect(written + screen()).not.toContain(secret);
    }
    expect(statSync(join(configDir, '.env')).mode & 0o777).toBe(0o600);
    model.violations.length = 0;

    await bot.start();
    const claim = await until(() => /telegram has no owner.*(\/claim \w+)/.exec(bot.logs.join('\n'))?.[1], 'a code');
    platform.say(owner.account, owner.dm.room, claim);
    await owner.dm.sees(/owner/);
    await owner.in(group).asks('@bot hello');
    await alice.in(group).says(`@bot ${call('create_subtask', { task: 'Count' })}`);
    await owner.dm.card('create_subtask').approve();
    await group.sees(/Heard:.*You said: Count/s);
    await bot.stop();

    const claimed = readFileSync(configFile, 'utf8');
    const again = runSetup(configFile);
    for (const question of [
      'Keep the model',
      'Keep this Telegram',
      'Keep this Discord',
      'Connect another',
      'Time zone',
      'Keep this web',
      'Who may',
    ])
      await again.type(question);
    await again.shows(/exit 0/);
    expect(readFileSync(configFile, 'utf8')).toBe(claimed);
  });

  test('from nothing, a key in the environment is offered, and Ctrl-C keeps the finished steps', async () => {
    const { configFile, configDir, model } = await buildProcessWorld();
    rmSync(configDir, { recursive: true });
    model.list([{ id: 'deepseek-v4-pro' }, { id: 'deepseek-flash' }]);
    const first = runSetup(configFile, [`DEEPSEEK_API_KEY=${model.apiKey}`, `DEEPSEEK_BASE_URL=${model.baseUrl}`]);
    await first.type('Which provider');
    await first.type('API key \\(Enter');
    await first.shows(/deepseek-flash.*deepseek-v4-pro/s);
    await first.type('Model');
    await first.asks('Connect Telegram');
    first.keys('C-c');
    await first.shows(/steps that you finished are saved.*exit 1/s);

    // This token would win over one of the same name in `.env`.
    const { type, pick, shows } = runSetup(configFile, ['ONEBOT_TOKEN=another-bots']);
    await type('Keep the model deepseek/deepseek-flash');
    await pick('Connect Telegram', 'No');
    await type('Connect Discord');
    await pick('Connect another', 'QQ');
    await type('Access token', 'my-onebot-token');
    await type("The bot's QQ number", 'errand');
    await shows(/Write it like 123456789/);
    await type("The bot's QQ number", '9000');
    await type("The WebSocket server's address");
    await shows(/The plugin for onebot loads/);
    await type('Connect another');
    await type('Time zone');
    await type('Web search');
    await pick('Who may', 'Trusted people');
    await shows(/deepseek-flash answers.*exit 0/s);
    const written = readFileSync(configFile, 'utf8');
    expect(parse(written).adapters.koishi.plugins).toEqual({
      'adapter-onebot': { token: `\${ONEBOT_TOKEN_2}`, selfId: '9000', endpoint: 'ws://127.0.0.1:3001' },
    });
    expect(written).toContain('# telegram: { token:');
    expect(parse(written)).toMatchObject({
      providers: { deepseek: { baseUrl: model.baseUrl, apiKey: '${DEEPSEEK_API_KEY}' } },
      authority: { thresholds: { 'tool:create_subtask': { level: 1, confirm: false } } },
    });
    expect(statSync(configFile).mode & 0o777).toBe(0o600);
  });
});
