import { readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { defaultConfigPath } from '../../src/config/location.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { load, refusal } from './files.ts';

const full = `# config/errand.yaml
owners: [telegram:1001, discord:81234]
dataDir: data                     # SQLite, workspaces, long outputs
database: postgres://errand:p%40ssword@db/errand
providers:
  local: { type: openai-compatible, baseUrl: "http://127.0.0.1:11434/v1", apiKey: "\${LOCAL_KEY}" }
  claude: { type: anthropic, apiKey: "\${ANTHROPIC_API_KEY}" }
adapters:
  telegram: { token: "\${TELEGRAM_BOT_TOKEN}" }
  discord: { token: "\${DISCORD_BOT_TOKEN}" }
  koishi: { plugins: { adapter-onebot: { selfId: "9000", protocol: ws, endpoint: "ws://127.0.0.1:3001" } } }
console: { enabled: true, host: 127.0.0.1, port: 7450 }
authority:
  restrictedPolicy: { allow: ["tool:create_subtask"] }
  thresholds: { "tool:web_fetch": 1 }
  deny: []
mcpServers: {}
plugins: []
settings:
  model: local/qwen3
  subtask.idleDeleteHours: 24
`;
const env = {
  LOCAL_KEY: 'local-key',
  ANTHROPIC_API_KEY: 'claude-key',
  TELEGRAM_BOT_TOKEN: '1:telegram',
  DISCORD_BOT_TOKEN: 'discord-token',
};

describe('reading', () => {
  test.each([
    ['as it is', full],
    ['with a BOM and CRLF', `\uFEFF${full.replaceAll('\n', '\r\n')}`],
  ])('a full config %s', async (_, text) => {
    const { values, root } = await load(text, { env, name: 'config/errand.yaml' });
    expect(values).toEqual({
      owners: ['telegram:1001', 'discord:81234'],
      dataDir: join(root, 'data'),
      hooks: { host: '127.0.0.1', port: 7451 },
      database: 'postgres://errand:p%40ssword@db/errand',
      providers: {
        local: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:11434/v1', apiKey: 'local-key' },
        claude: { type: 'anthropic', apiKey: 'claude-key' },
      },
      modelAliases: {},
      adapters: {
        telegram: { token: '1:telegram' },
        discord: { token: 'discord-token' },
        koishi: { plugins: { 'adapter-onebot': { selfId: '9000', protocol: 'ws', endpoint: 'ws://127.0.0.1:3001' } } },
      },
      console: { enabled: true, host: '127.0.0.1', port: 7450, allowedHosts: [] },
      authority: {
        restrictedPolicy: { allow: ['tool:create_subtask'] },
        thresholds: { 'tool:web_fetch': { level: 1 } },
        deny: [],
      },
      shell: { sandbox: 'auto' },
      slots: { chats: 128, background: 32 },
      mcpServers: {},
      plugins: [],
      settings: { model: 'local/qwen3', 'subtask.idleDeleteHours': 24 },
    });
  });

  test('the example loads as it is, and with every line switched on', async () => {
    const example = readFileSync(join(import.meta.dirname, '../../config/errand.example.yaml'), 'utf8');
    expect((await load(example)).values.adapters).toEqual({});
    const variables = { ...env, DATABASE_URL: 'postgres://db/errand', BRAVE_API_KEY: 'b', DOCS_TOKEN: 'd' };
    const { values } = await load(example.replace(/^( *)# ([a-z][\w.]*: )/gm, '$1$2'), { env: variables });
    expect(Object.keys(values.adapters)).toEqual(['telegram', 'discord', 'koishi']);
  });

  test('empty sections mean the defaults', async () => {
    const sections =
      'owners:\ndataDir:\nproviders:\nadapters:\n  telegram:\nconsole:\nsearch: {}\nsettings:\n  subtask:\n';
    const { dataDir: _, ...defaults } = (await load('')).values;
    expect((await load(sections)).values).toEqual({ ...defaults, dataDir: expect.stringMatching(/data$/) });
  });

  test('quoted numbers, any letter case and bare items', async () => {
    const { values } = await load(`
owners: Telegram:7
console: { port: "8000", enabled: "No" }
shell: { sandbox: OFF }
search: { type: Brave, apiKey: 123456 }
authority: { thresholds: { "tool:a": "2", "tool:b": Owner, "tool:c": { level: 1, confirm: off } } }`);
    expect(values).toMatchObject({
      owners: ['telegram:7'],
      console: { port: 8000, enabled: false },
      shell: { sandbox: 'off' },
      search: { type: 'brave', apiKey: '123456' },
      authority: {
        thresholds: { 'tool:a': { level: 2 }, 'tool:b': { level: 'owner' }, 'tool:c': { level: 1, confirm: false } },
      },
    });
  });

  test('settings are flattened, and long numbers lose no digit', async () => {
    const { values } = await load('settings:\n  a: { b.c: 0.5, d: [1, 81234567890123456789] }\n  e: 007\n  f: 12e34');
    expect(values.settings).toEqual({ 'a.b.c': 0.5, 'a.d': [1, '81234567890123456789'], e: '007', f: '12e34' });
  });

  test('JSON, with MCP servers as other clients write them', async () => {
    const mcpServers = {
      files: { type: 'stdio', command: 'npx', args: ['-y', 8], env: { DEBUG: true } },
      docs: { type: 'http', url: 'https://docs.test/mcp/', risk: 'safe' },
      idle: { command: 'x', env: { KEY: '${UNSET}' }, disabled: true },
    };
    const { values } = await load(JSON.stringify({ mcpServers }, null, '\t'), { name: 'errand.json' });
    expect(values.mcpServers).toEqual({
      files: { command: 'npx', args: ['-y', '8'], env: { DEBUG: 'true' } },
      docs: { url: 'https://docs.test/mcp/', headers: {}, risk: 'safe' },
      idle: { command: 'x', args: [], env: { KEY: '${UNSET}' }, disabled: true },
    });
  });
});

describe('places', () => {
  test("a clone's config is in its config folder", () => {
    expect(defaultConfigPath()).toBe(resolve(import.meta.dirname, '../../config/errand.yaml'));
  });

  test('paths start from the folder of the config', async () => {
    const { values, root } = await load('plugins: [./a.js, lib/b.mjs, ~/c.js, some-package, "@scope/d.js"]');
    expect(values.dataDir).toBe(join(root, 'data'));
    const paths = [join(root, 'a.js'), join(root, 'lib/b.mjs'), join(homedir(), 'c.js')];
    expect(values.plugins).toEqual([...paths, 'some-package', '@scope/d.js']);
  });

  test('a named file must exist, and be a file', async () => {
    await expect(loadConfig({ file: join(scratchFolder(), 'x.yaml'), env: {} })).rejects.toThrow(
      /no config at .*x\.yaml/,
    );
    await expect(loadConfig({ file: scratchFolder(), env: {} })).rejects.toThrow(/Cannot read .*directory/);
  });
});

describe('variables', () => {
  test('the environment wins over .env unless it is empty, and process.env is left alone', async () => {
    const { values } = await load('settings: { a: "${ERRAND_A} ${ERRAND_B} ${ERRAND_C} ${D:-d} $${E}" }', {
      env: { ERRAND_A: 'env', ERRAND_B: '' },
      dotEnv: '\uFEFFERRAND_A=file\r\nnot a variable\r\nexport ERRAND_B = "b" # note\r\nERRAND_C=${ERRAND_A}\r\n',
    });
    expect(values.settings.a).toBe('env b ${ERRAND_A} d ${E}');
    expect(process.env.ERRAND_C).toBeUndefined();
  });

  test.each([
    [{}, undefined],
    [{ ANTHROPIC_API_KEY: ' ' }, undefined],
    [{ OPENAI_API_KEY: 'o', ANTHROPIC_API_KEY: 'a' }, 'anthropic'],
    [{ GOOGLE_GENERATIVE_AI_API_KEY: 'g' }, 'google'],
    [{ OPENROUTER_API_KEY: 'r' }, 'openrouter'],
  ])('with no provider configured, %o gives a model of %s', async (keys, id) => {
    const { values } = await load('', { env: keys });
    expect(values.settings.model?.split('/')[0]).toBe(id);
    expect(Object.keys(values.providers)[0]).toBe(id);
  });

  test('a key that is meant for a proxy goes to the proxy', async () => {
    const { values } = await load('', { dotEnv: 'OPENAI_API_KEY=k\nOPENAI_BASE_URL=http://proxy.test/v1/' });
    expect(values.providers.openai).toEqual({
      type: 'openai-compatible',
      baseUrl: 'http://proxy.test/v1',
      apiKey: 'k',
    });
  });

  test('keys in the environment are not used beside a configured provider', async () => {
    const { values } = await load('providers: { mine: { type: demo } }', { env });
    expect(values).toMatchObject({ providers: { mine: { type: 'demo' } } });
    expect([Object.keys(values.providers), values.settings]).toEqual([['mine'], {}]);
  });

  test("a server's key is known by its look where nothing names it, and an id or a name is not", async () => {
    const [inPath, bare, inHeader, id] = [
      'Zm9v3YmFy8QmF6a1B2c3D4',
      'sk-9f8e7d6c5b4a39281706',
      'q1w2e3r4t5y6u7i8o9p0',
      '1a2b3c4d-1a2b-1a2b-1a2b-1a2b3c4d5e6f',
    ];
    const args = ['-y', 'mcp-server-s3-v2-for-x64', bare, '--project-id', id, 'a1b2c3d4e5f6a7b8c9d0.db'];
    const { config } = await load(
      JSON.stringify({
        mcpServers: {
          a: { command: 'npx', args, env: { TENANT_ID: id } },
          b: { url: `https://a1b2c3d4e5f6a7b8c9d0.test/s/${inPath}/mcp`, headers: { 'X-Api': inHeader } },
        },
      }),
    );
    expect(config.secrets.toSorted()).toEqual([inPath, bare, inHeader].sort());
  });

  test("a key in the path of a service's address is a secret, and a model's name there is not", async () => {
    const keys = ['q7Zk2mP9xW4nB8vT3cL6', 'f3a9c1e7b5d2a8c4e6f0b1d3', 'Hy5tG8jK2wQ9zX4rM7vN'];
    const baseUrl = `https://gateway.test/${keys[0]}/gpt-4o-mini-2024-07-18/v1`;
    const { config } = await load(
      JSON.stringify({
        providers: { gateway: { type: 'openai-compatible', baseUrl } },
        search: { type: 'searxng', baseUrl: `https://search.test/${keys[1]}` },
        adapters: { telegram: { token: '1:abc', apiRoot: `https://relay.test/${keys[2]}` } },
        settings: { model: 'gateway/m' },
      }),
    );
    expect(config.secrets.toSorted()).toEqual(keys.toSorted());
  });

  test('secrets are found wherever they stand, and nothing else is', async () => {
    const { config } = await load(
      `database: postgres://errand:p%40ssword@db/errand
providers:
  a: { type: openai, apiKey: literal-key, headers: { Authorization: Bearer header-token, X-Title: My Errand } }
  b: { type: openai, apiKey: ollama }
adapters: { koishi: { plugins: { adapter-lark: { appId: cli_12345, appSecret: lark-secret } } } }
mcpServers:
  a: { command: server, args: [--api-key, spaced-key, --token=joined-key, --root, /srv/files], env: { GITHUB_PAT: github-pat, KEY_FILE: /etc/key } }
  b: { url: "https://mcp.test/\${PATH_TOKEN}?access_token=query-token&region=europe", toolRisks: { get_token: dangerous } }
settings: { persona: "\${PERSONA}", limits.tokensPerDay: "5000000" }`,
      { env: { PATH_TOKEN: 'path-token', PERSONA: 'cheerful', OTHER_KEY: 'unrelated' }, dotEnv: 'SPARE_KEY=spare-key' },
    );
    const expected = 'p%40ssword p@ssword literal-key header-token lark-secret spaced-key joined-key github-pat';
    expect(config.secrets.toSorted()).toEqual(`${expected} path-token query-token spare-key`.split(' ').sort());
  });
});

describe('a bad config', () => {
  test.each([
    ['\nconsole:\n  prot: 1', ':3: console.prot: unknown key. Did you mean "port"?'],
    ['shell.sandbox: off', ':1: shell.sandbox: unknown key. Outside settings, keys are nested: shell: { sandbox:'],
    ['adaptors:', ':1: adaptors: unknown key. Did you mean "adapters"?'],
    ['model: a/b', ':1: model: unknown key. Expected one of owners,'],
    ['console:\n  port: high', ':2: console.port: expected a whole number from 0 to 65535.'],
    ['console: { enabled: maybe }', 'console.enabled: expected true or false.'],
    ['console: true', ':1: console: expected a section with the keys enabled,'],
    ['owners:\n  - telegram:1\n  - 1001', ':3: owners[1]: expected <platform>:<id>'],
    ['owners:\n  - telegram: 1', ':2: owners[0]: expected <platform>:<id> with no space'],
    ['owners: [telegram:alice]', 'owners[0]: expected the numeric account id'],
    ['providers:\n  a:\n    type: antropic', 'google, demo. Did you mean "anthropic"?'],
    ['providers:\n  a:\n    type: openai-compatible', ':2: providers.a.baseUrl: is missing'],
    ['providers:\n  a: { type: openai, baseUrl: "localhost:80" }', 'baseUrl: expected a URL that starts with http'],
    ['providers:\n  a/b: { type: openai }', ':2: providers.a/b: expected a provider id with no slash'],
    ['adapters:\n  discord:\n    apiRoot: http://a.test', ":2: adapters.discord.token: is missing; expected the bot's"],
    ['authority:\n  deny: [bash]', ':2: authority.deny[0]: expected a capability such as tool:bash'],
    ['authority:\n  deny: [web_*]', ':2: authority.deny[0]: expected a capability'],
    ['authority:\n  thresholds:\n    bash: 1', ':3: authority.thresholds.bash: expected a capability'],
    ['authority:\n  thresholds:\n    tool:x: { level: 3 }', 'tool:x.level: expected a level: 0, 1, 2 or owner.'],
    ['search: { type: bing }', 'search.type: expected one of searxng, brave.'],
    ['settings:\n  a.b: 1\n  a: { b: 2 }', 'settings.a.b: is set twice'],
    ['\ndatabase: ${DATABASE_URL}', ':2: database: the variable DATABASE_URL is not set.'],
    ['console:\n\tport: 1', ':2: this line is indented with a tab'],
    ['```yaml\ndataDir: a\n```', ':1: this is a Markdown fence'],
    ['// note\ndataDir: a', ':1: a comment starts with #'],
    ['dataDir:\u00a0a\nowners: []', ':1: this line has a no-break'],
    ['dataDir: a\ndataDir: b', ':2: this key is already set'],
    ['adapters: { telegram: { token: ${TOKEN} } }', 'put a reference in quotes'],
    ['settings: &a { b: *a }', 'an alias cannot be followed'],
    ['just words', 'errand.yaml: expected a section with the keys owners,'],
    [Buffer.from('\uFEFFowners: []', 'utf16le'), 'Save it again as UTF-8'],
    [Buffer.alloc(2 ** 20 + 1, '#'), 'larger than 1 MB'],
    [`settings: ${'['.repeat(20_000)}`, 'errand.yaml'],
  ])('is refused with its place and cause (%#)', async (text, message) => {
    expect(await refusal(text)).toContain(message);
  });

  test('lists every problem, and quotes no value', async () => {
    const message = await refusal('database: mysql://root:hunter22@db\nconsole: { port: -1 }');
    expect(message.split('\n')).toHaveLength(2);
    expect(message).not.toContain('hunter22');
  });

  test('a setting is found however it was nested', async () => {
    const { config } = await load('settings:\n  a.b: 1\n  a:\n    c.d: 2\n    e:\n      f: 3');
    const places = ['a.b', 'a.c.d', 'a.e.f', 'absent'].map((key) => config.errorAt(['settings', key], 'bad').message);
    expect(places.map((message) => message.slice(config.path.length))).toEqual([
      ':2: settings.a.b: bad',
      ':4: settings.a.c.d: bad',
      ':6: settings.a.e.f: bad',
      ':1: settings.absent: bad',
    ]);
  });
});
