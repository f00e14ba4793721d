import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callConsole, narrowTokens } from '../../src/console/client.ts';
import { serversIn } from '../../src/console/setup/mcp-snippet.ts';
import { partNames, type Submitted } from '../../src/console/setup/shapes.ts';
import { startSearxng } from '../cli/kit.ts';
import { openConsole } from './kit.ts';

async function openSetup(options?) {
  const world = await openConsole(options);
  const { configDir, dataDir, api } = world;
  const read = (file) => (existsSync(join(configDir, file)) ? readFileSync(join(configDir, file), 'utf8') : '');
  return {
    ...world,
    read,
    onDisk: () => [
      readdirSync(configDir, { recursive: true }).filter((name) => name !== 'skills'),
      read('errand.yaml'),
      read('.env'),
    ],
    values: () => world.bot.core.config.values,
    save: (part, id, values, anyway = false) =>
      callConsole<Submitted>(dataDir, `/setup/${part}/save`, { id, values, anyway }),
    remove: (part, id) => api.post(`/setup/${part}/remove`, { id }),
    everything: async () =>
      JSON.stringify(await Promise.all([...partNames, 'log', 'progress'].map((part) => api.get(`/setup/${part}`)))),
  };
}

test('bad input is named beside its field, and nothing is saved', async () => {
  const { save, onDisk, model, platform } = await openSetup();
  const before = onDisk();
  const server = { name: 'other', baseUrl: model.baseUrl, apiKey: model.apiKey, model: 'test' };
  const cases: [string, string, object, string, RegExp][] = [
    ['models', 'new/server', { ...server, name: 'local' }, 'name', /taken/],
    ['models', 'new/server', { ...server, baseUrl: 'ftp://x' }, 'baseUrl', /http/],
    ['models', 'new/server', { ...server, apiKey: 'two words' }, 'apiKey', /space/],
    ['models', 'local', { baseUrl: `${model.baseUrl}/elsewhere` }, 'apiKey', /again/],
    ['platforms', 'telegram', { apiRoot: `${platform.apiRoot}/elsewhere` }, 'token', /again/],
    ['platforms', 'onebot', { token: 'abcdef', selfId: 'me' }, 'selfId', /123456789/],
    ['search', 'searxng', {}, 'baseUrl', /Fill/],
    ['mcp', 'new/json', { json: '{"a": {\n"command": "x"' }, 'json', /line 2/],
    ['mcp', 'new/json', { json: `{"command": "x", "args": ["\${input:key}"]}` }, 'json', /input:key.*placeholder/],
    ['mcp', 'new/json', { json: '{"a": 1}' }, 'json', /no server/],
    ['mcp', 'new/json', { json: '{"command": "x"}' }, 'name', /letters/],
    ['mcp', 'new/json', { json: '"a": {"command": "x", "env": {"K": "<YOUR_KEY>"}}' }, 'json', /env.K.*placeholder/],
    ['mcp', 'new/json', { json: '"a": {"command": "x", "timeoutSeconds": "soon"}' }, 'json', /timeoutSeconds/],
    ['mcp', 'new/json', { json: '"a": {"command": "no-such-program"}' }, 'json', /did not start/],
    ['skills', 'new/file', { name: 'a', text: 'No front matter' }, 'text', /^Line 1/],
    ['skills', 'new/install', { source: 'no-such-folder' }, 'source', /neither/],
    ['agents', 'new/file', { name: '../a', text: '---\ndescription: b\n---\nc' }, 'name', /letters/],
    ['personas', 'new/file', { name: 'a', text: 'x'.repeat(8001) }, 'text', /8000/],
    ['authority', 'owners', { list: 'telegram:@olivia' }, 'list', /numeric/],
    ['authority', 'authority.deny', { list: 'bash' }, 'list', /capability/],
    ['authority', 'new/rule', { capability: 'tool:bsah', level: '2' }, 'capability', /matches no tool/],
    ['authority', 'new/rule', { capability: 'tool:bash', level: '9' }, 'level', /list/],
  ];
  for (const [part, id, values, field, cause] of cases) {
    const { refused, problems } = await save(part, id, values);
    expect([refused, problems], JSON.stringify(values)).toEqual([
      true,
      { [field]: { en: expect.stringMatching(cause), zh: expect.stringMatching(/\p{Script=Han}/u) } },
    ]);
  }
  expect(onDisk()).toEqual(before);
});

test.each([
  '{"mcpServers": {"a": {"command": "run", "args": ["//b"]}}}',
  '```json\n{\n\t"servers": {\n\t\t// For an editor\n\t\t"a": {"type": "stdio", "command": "run", "args": ["//b",],},\n\t}\n}\n```',
  '"a": {"command": "run", /* the program */ "args": ["//b"]},',
  '\ufeff{"mcp": {"a": {"type": "local", "command": ["run", "//b"]}}}\r\n',
])('%j is read as one server', (pasted) => {
  expect(serversIn(pasted, '.')).toMatchObject([['a', { command: 'run', args: ['//b'] }]]);
});

test("a pasted server's secrets go to .env, are never returned, and go when it does", async () => {
  const { save, remove, read, values, everything, model, platform, api } = await openSetup();
  const args = [join(import.meta.dirname, '../features/mcp/newest-server.js'), '--token', 'in-an-argument'];
  args.push('https://notes.test/a1b2c3d4e5f6a7b8c9d0/mcp');
  const json = JSON.stringify({
    mcpServers: { notes: { command: process.execPath, args, env: { ODD: 'in-a-variable' } } },
  });
  const saved = await save('mcp', 'new/json', { json, risk: 'owner' });
  expect(saved.findings).toEqual([{ verdict: 'ok', text: expect.stringMatching(/notes offers/) }]);
  expect(values().mcpServers.notes).toMatchObject({ args, env: { ODD: 'in-a-variable' }, risk: 'owner' });
  const shown = await everything();
  expect(shown + read('errand.yaml')).not.toMatch(/in-an-argument|in-a-variable|e5f6a7/);
  for (const secret of [model.apiKey, platform.token, (await api.address()).token]) expect(shown).not.toContain(secret);

  await save('mcp', 'notes', { 'env.ODD': 'replaced', isOn: 'no' });
  expect(values().mcpServers.notes).toMatchObject({ env: { ODD: 'replaced' }, risk: 'owner', disabled: true });
  await remove('mcp', 'notes');
  expect([values().mcpServers, read('.env').trim()]).toEqual([{}, '']);
});

test("a new provider leaves another's variable and the bot's model alone", async () => {
  const { save, remove, read, values, model } = await openSetup();
  const server = { baseUrl: model.baseUrl, model: 'test' };
  await save('models', 'new/server', { ...server, name: 'a-b', apiKey: model.apiKey });
  await save('models', 'new/server', { ...server, name: 'a_b', apiKey: 'sk-untried' }, true);
  expect(values().providers).toMatchObject({ 'a-b': { apiKey: model.apiKey }, a_b: { apiKey: 'sk-untried' } });
  await expect(remove('models', 'local')).rejects.toThrow(/comes from this provider/);
  await save('models', 'a-b', { model: 'test', isMain: 'yes' });
  await remove('models', 'a_b');
  expect([values().settings.model, read('.env').trim()]).toEqual(['a-b/test', `A_B_API_KEY=${model.apiKey}`]);
});

test('search, skills, agents, personas and rules are in force once saved', async () => {
  const { save, remove, values, read, owner, model, trusted } = await openSetup();
  const file = (description) => `---\ndescription: ${description}\n---\nDo it well.`;
  for (const [part, id, given] of [
    ['search', 'searxng', { baseUrl: await startSearxng() }],
    ['skills', 'new/file', { name: 'minutes', text: file('Takes minutes.') }],
    ['skills', 'skills/minutes/SKILL.md', { text: file('Takes good minutes.') }],
    ['agents', 'new/file', { name: 'proofreader', text: file('Finds slips.') }],
    ['personas', 'new/file', { name: 'pirate', text: 'You talk like a pirate.', isUsed: 'yes' }],
    ['authority', 'new/rule', { capability: 'command:version', level: 'owner' }],
    ['authority', 'authority.deny', { list: 'tool:bash\ncommand:{clear,new}' }],
  ])
    expect((await save(part, id, given)).problems).toBeUndefined();
  await owner.dm.asks('hello');
  expect(JSON.stringify(model.requests.at(-1))).toContain('You talk like a pirate.');
  expect(await trusted.dm.asks('/version')).not.toMatch(/Errand \d/);
  expect(values()).toMatchObject({
    search: { type: 'searxng' },
    authority: { deny: ['tool:bash', 'command:{clear,new}'] },
  });
  expect(read('skills/minutes/SKILL.md') + read('agents/proofreader.md')).toMatch(/good minutes.*slips/s);
  await expect(remove('personas', 'personas/pirate.md')).rejects.toThrow(/uses this persona/);
  await expect(remove('agents', 'errand.yaml')).rejects.toThrow();
  await remove('skills', 'skills/minutes/SKILL.md');
  await remove('platforms', 'telegram');
  expect([read('skills/minutes/SKILL.md'), values().adapters.telegram]).toEqual(['', undefined]);
});

test('the metrics and MCP tokens reach none of it', async () => {
  const { url, token } = await (await openConsole()).api.address();
  const reads = [...partNames, 'log', 'progress'].map((path) => ['GET', path]);
  const writes = ['doctor', ...partNames.flatMap((part) => [`${part}/save`, `${part}/remove`])].map((path) => [
    'POST',
    path,
  ]);
  for (const narrow of Object.values(narrowTokens(token)))
    for (const [method, path] of [...reads, ...writes]) {
      const { status } = await fetch(`${url}/api/setup/${path}`, {
        method,
        headers: { authorization: `Bearer ${narrow}` },
      });
      expect(status, path).toBe(403);
    }
});
