import { appendFileSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { load } from './files.ts';

const modeOf = (path) => statSync(path).mode & 0o777;

test('a write keeps comments, references and numbers as they were written', async () => {
  const text = `# My bot
owners: # who decides
  - telegram:1 # me

adapters:
  telegram: { token: "\${TOKEN}" } # from BotFather
settings:
  # The long one
  id: 81234567890123456789
  pin: 007
  subtask:
    maxDepth: 2 # enough
`;
  const { config, written } = await load(text, { env: { TOKEN: 'secret-token' } });
  await config.setSetting('subtask.maxDepth', 1);
  await config.addOwner('discord:2');
  await config.addOwner('discord:2');
  expect(written()).toBe(
    text
      .replace('maxDepth: 2', 'maxDepth: 1')
      .replace('# me\n', '# me\n  - discord:2\n')
      .replace('owners: # who', 'owners:\n  # who'),
  );
  expect(config.values).toMatchObject({ owners: ['telegram:1', 'discord:2'], settings: { 'subtask.maxDepth': 1 } });
});

test.each(['', '# note\n', 'owners: # note\nsettings:\n  # note\n', 'owners: telegram:1\nsettings: {} # note\n'])(
  'writes into %j',
  async (text) => {
    const { config, reload, written } = await load(text);
    await config.addOwner('telegram:1');
    await config.addOwner('discord:2');
    await config.setSetting('names', ['a', 'b']);
    expect(await reload()).toMatchObject({ owners: ['telegram:1', 'discord:2'], settings: { names: ['a', 'b'] } });
    expect(written().match(/# note/g)).toEqual(text.match(/# note/g));
  },
);

test('a commented-out line stays a line of its own', async () => {
  const { config, written } = await load('adapters:\n  # discord: { token: abc }\n\nplugins: []\n');
  await config.addOwner('telegram:1');
  expect(written()).toContain('adapters:\n  # discord: { token: abc }\n');
});

test('removing a key keeps the comment above it', async () => {
  const { config, written } = await load('settings:\n  a: 1\n  # Limits\n  b: 2\n  c: 3\n');
  await config.setSetting('b', undefined);
  await config.save({ set: [{ key: ['search', 'type'] }] });
  expect(written()).toBe('settings:\n  a: 1\n  # Limits\n  c: 3\n');
});

test('new files and their folder are private', async () => {
  const dir = join(scratchFolder(), 'new');
  const config = await loadConfig({ file: join(dir, 'errand.yaml'), env: {}, create: true });
  const set = [{ key: ['adapters', 'telegram'], value: { token: '${TOKEN}' } }];
  await config.save({ set, env: { TOKEN: 'secret-token' } });
  expect(readFileSync(config.path, 'utf8')).toBe('adapters:\n  telegram:\n    token: ${TOKEN}\n');
  expect(config.values.adapters.telegram).toEqual({ token: 'secret-token' });
  expect(config.secrets).toEqual(['secret-token']);
  expect(readdirSync(dir).sort()).toEqual(['.env', 'errand.yaml']);
  expect([dir, config.path, join(dir, '.env')].map(modeOf)).toEqual([0o700, 0o600, 0o600]);
});

test('edits made by hand are kept, and wait to be read', async () => {
  const { config, reload } = await load('owners: [telegram:1]\n');
  appendFileSync(config.path, 'console: { port: 9 }\n');
  await config.addOwner('telegram:2');
  expect(config.values.console.port).toBe(7450);
  expect(await reload()).toMatchObject({ owners: ['telegram:1', 'telegram:2'], console: { port: 9 } });
});

test('a refused write changes nothing, and later ones still work', async () => {
  const { config, written } = await load('dataDir: a\n');
  await expect(config.save({ set: [{ key: ['console', 'port'], value: 'high' }] })).rejects.toThrow(
    'console.port: expected a whole number',
  );
  writeFileSync(config.path, 'owners: [half');
  await expect(config.addOwner('telegram:1')).rejects.toThrow('not valid YAML');
  expect([written(), config.values.owners]).toEqual(['owners: [half', []]);
  writeFileSync(config.path, '');
  await config.addOwner('telegram:1');
  expect(config.values.owners).toEqual(['telegram:1']);
});

test('writes at the same time all arrive', async () => {
  const { config, reload } = await load('');
  const owners = Array.from({ length: 10 }, (_, index) => `telegram:${index}`);
  await Promise.all(owners.map((owner) => config.addOwner(owner)));
  expect((await reload()).owners).toEqual(owners);
});

test('JSON stays JSON, and a link stays a link', async () => {
  const { config, root, written } = await load('{"settings": {"id": 81234567890123456789}}');
  const link = join(root, 'link.yaml');
  symlinkSync(config.path, link);
  await (await loadConfig({ file: link, env: {} })).addOwner('telegram:1');
  expect(JSON.parse(written())).toEqual({ settings: { id: '81234567890123456789' }, owners: ['telegram:1'] });
  expect(lstatSync(link).isSymbolicLink()).toBe(true);
});

test('any series of settings reads back as it was set, whatever the nesting', async () => {
  const key = fc.constantFrom('trigger', 'trigger.every', 'a.b.c', 'a.b', 'a.d', 'model');
  const piece = fc.constantFrom('${HOME}', '$', '{', '\n', '\r', ' ', '#', ': ', '007', '1', 'null', '"', '中', ',');
  const text = fc.string({ unit: piece, maxLength: 4 });
  const value = fc.oneof(text, fc.integer(), fc.boolean(), fc.array(text, { maxLength: 2 }), fc.constant(undefined));
  const start = fc.constantFrom(
    '',
    'settings:\n  trigger:\n    every: 3 # note\n  a:\n    b:\n      c: 1\n',
    'settings: { trigger: all, trigger.every: 3, a: { b.c: 1 } }',
  );
  await fc.assert(
    fc.asyncProperty(start, fc.array(fc.tuple(key, value), { maxLength: 5 }), async (yaml, changes) => {
      const { config, values, reload } = await load(yaml, { env: { HOME: 'leaked' } });
      for (const [name, given] of changes) await config.setSetting(name, given);
      const wanted = { ...values.settings, ...Object.fromEntries(changes) };
      expect(config.values.settings).toEqual(wanted);
      expect((await reload()).settings).toEqual(wanted);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('.env keeps its other lines, and holds awkward values', async () => {
  const { config, root, reload } = await load('settings: { a: "${A}" }', { dotEnv: '# Keys\nexport A=old\nB=b' });
  for (const value of ['has # hash', `it's "quoted"`, ' spaced ', '$& \\n', 'new']) {
    await config.save({ env: { A: value } });
    expect((await reload()).settings.a).toBe(value);
  }
  await config.save({ env: { C: 'c' } });
  expect(readFileSync(join(root, '.env'), 'utf8')).toBe('# Keys\nexport A=new\nB=b\nC=c\n');
  await expect(config.save({ env: { 'A=1\nB': 'x' } })).rejects.toThrow('not a variable name');
});

test('a change to a file that has been emptied keeps the owners and rules that are in force', async () => {
  const { config, reload } = await load('owners: [telegram:1]\nauthority: { deny: [tool:bash] }\n');
  writeFileSync(config.path, '');
  await config.setSetting('language', 'zh');
  expect(await reload()).toMatchObject({
    owners: ['telegram:1'],
    authority: { deny: ['tool:bash'] },
    settings: { language: 'zh' },
  });
});
