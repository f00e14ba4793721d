import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { checkConfig } from '../../src/config/config.ts';
import { loadConfig } from '../../src/config/load.ts';
import { withOwnMcpSpellings } from '../../src/config/mcp-spellings.ts';
import { problemWith } from '../../src/features/mcp/entries.ts';

function load(content: object | string) {
  const dir = mkdtempSync(join(tmpdir(), 'errand-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  const file = join(dir, 'errand.yaml');
  writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content));
  return loadConfig({ file, env: { API_KEY: 'sesame-123' } });
}

const local = { command: 'npx', args: ['-y', 'tea'], env: {} };
const keyed = { ...local, env: { KEY: 'sesame-123' } };
const url = 'https://tea.test/mcp';
const remote = { url, headers: {} };

test.each([
  [
    { ...local, transportType: 'stdio', timeout: 60, autoApprove: ['brew'], disabled: false },
    { ...local, timeoutSeconds: 60, ignored: ['autoApprove'], disabled: false },
  ],
  [
    { ...local, env: { KEY: '$API_KEY' }, timeout: 30000, trust: true, excludeTools: ['a'], disabledTools: ['b'] },
    { ...keyed, timeoutSeconds: 30, ignored: ['trust'], excludeTools: ['a', 'b'] },
  ],
  [{ type: 'local', command: ['npx', '-y', 'tea'], environment: { KEY: '{env:API_KEY}' }, timeout: 5000 }, keyed],
  [{ command: { path: 'npx', args: ['-y', 'tea'], env: { KEY: '${env:API_KEY}' } } }, keyed],
  [{ ...local, env: { KEY: '${input:api-key}' } }, keyed],
  [{ command: 'npx -y "tea"' }, local],
  [{ command: 'cmd', args: ['/c', 'npx', '-y', 'tea'], url: '' }, local],
  [
    { ...local, env: { A: '$PA55WORD', B: '$${env:X}' }, enabled: false },
    { ...local, env: { A: '$PA55WORD', B: '${env:X}' }, disabled: true },
  ],
  [{ serverUrl: url }, remote],
  [{ type: 'streamableHttp', httpUrl: url }, remote],
  [{ transport: { type: 'sse', url } }, { ...remote, prefersSse: true }],
  [
    { type: 'remote', url, tools: ['brew'], auth: { CLIENT_ID: 'me', scopes: ['read'] } },
    { ...remote, includeTools: ['brew'], oauth: { clientId: 'me', scopes: ['read'] } },
  ],
])("another client's entry is understood (%#)", async (tea, expected) => {
  expect((await load({ mcpServers: { tea } })).values.mcpServers).toEqual({ tea: expected });
});

test.each([
  { $schema: 'https://tea.test/schema', mcp: { tea: local } },
  { mcp: { servers: { tea: local } } },
  { servers: { tea: local }, inputs: [{ id: 'api-key' }] },
  { context_servers: { tea: local } },
  { mcpServers: { mcpServers: { tea: local } } },
  { mcpServers: [{ name: 'tea', ...local }] },
])('a whole snippet can be pasted (%#)', async (snippet) => {
  expect((await load(snippet)).values.mcpServers).toEqual({ tea: local });
});

test.each([
  ['\n    comand: x', ':3: mcpServers.a.comand: unknown key. Did you mean "command"?'],
  [' { type: websocket, url: "http://a.test" }', ':2: mcpServers.a.type: expected http or sse.'],
  [' { command: x, risk: low }', 'mcpServers.a.risk: expected one of safe,'],
  [' { command: x, exludeTools: [wipe] }', 'Did you mean "excludeTools"?'],
  [' { url: "https://${HOST}/mcp" }', 'the variable HOST is not set'],
  [' npx tea', 'mcpServers.a: expected a section'],
])('a bad entry is set aside with its place and cause (%#)', async (entry, message) => {
  const config = await load(`mcpServers:\n  a:${entry}\n  b: { command: npx -y tea }`);
  expect(problemWith(config, 'a', config.values.mcpServers.a)).toContain(message);
  expect(config.values.mcpServers.b).toEqual(local);
});

test('the secrets of a bad entry are still masked', async () => {
  const tea = { ...local, risk: 'low', args: ['--token', 'in-argument'], env: { API_KEY: 'in-variable' } };
  expect((await load({ mcpServers: { tea } })).secrets.toSorted()).toEqual(['in-argument', 'in-variable']);
});

test("no entry stops the start, and no other client's key gives a right", () => {
  const keys = 'command args env url type transport timeout auth tools autoApprove alwaysAllow trust enabled readOnly';
  const values = fc.oneof(fc.jsonValue({ maxDepth: 1 }), fc.constantFrom(true, 'npx', url, ['*']));
  const isLoadable = (tea) => {
    const { config } = checkConfig(withOwnMcpSpellings({ mcpServers: { tea } }, tmpdir()));
    const { risk, toolRisks, readOnlyTools, trustReadOnlyHints } = config.mcpServers.tea ?? {};
    expect(risk ?? toolRisks ?? readOnlyTools ?? trustReadOnlyHints).toBeUndefined();
  };
  fc.assert(fc.property(fc.dictionary(fc.constantFrom(...keys.split(' ')), values), isLoadable), {
    seed: 1,
    numRuns: 300,
  });
});

const commented = `{
    // Don't forget: the "key", {or} it fails.
    "tea": { /* the server
      of tea */ "url": "${url}", // its address
      "headers": { "a": "b // c", },// last
    },
  }`;

test.each([
  ['a whole file', `// My servers\n{\n  "mcpServers": ${commented},\n}\n`],
  ['a file from Windows', `{\n  "mcpServers": ${commented}\n}\n`.replaceAll('\n', '\r\n')],
  ['a part of a YAML file', `# Servers, see https://tea.test\nowners: [telegram:1]\nmcpServers: ${commented}\n`],
])('JSON with comments and trailing commas is read as %s', async (_, text) => {
  const config = await load(text);
  expect(config.values.mcpServers.tea).toMatchObject({ url, headers: { a: 'b // c' } });
  await config.addOwner('telegram:2');
  expect((await load(readFileSync(config.path, 'utf8'))).values.mcpServers).toEqual(config.values.mcpServers);
  expect(readFileSync(config.path, 'utf8')).toContain('its address');
});

test('what only looks like a comment is kept', async () => {
  const script = '{ "a": 1 // one\n}\n';
  const block = `mcpServers:\n  tea:\n    command: x\n    args: [/*, //a]\n    env:\n      A: |\n        ${script.replace('\n', '\n        ')}`;
  expect((await load(block)).values.mcpServers.tea).toMatchObject({ args: ['/*', '//a'], env: { A: script } });
});
