// What people type: commands, the values of settings and answers to cards.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readApproval } from '../../src/authority/cards/card.ts';
import { loadConfig } from '../../src/config/load.ts';
import { list, text } from '../../src/config/settings/value-types.ts';
import { allCommands } from '../../src/feature.ts';
import { findChat } from '../../src/gateway/chat-names.ts';
import { Claims } from '../../src/gateway/inbound/claims.ts';
import { receiveMessage } from '../../src/gateway/inbound/pipeline.ts';
import { openWorld } from '../kit/index.ts';
import { runs, soup, Verdicts } from './kit.ts';

const values = [
  'on',
  'off',
  '5',
  '0.5',
  '1,000',
  '[]',
  '""',
  'a, b',
  'local/test',
  'zh',
  'Asia/Shanghai',
  'all',
  'read_*',
];
const words = [
  ...['set', 'reset', '--at', 'session', 'place', 'type', '-n', '--here', 'model', 'tools', 'idleDeleteHours'],
  ...['stop', 'say', 'delete', 'forget', 'mine', '10m', '每5分钟', 'telegram:1004', '@alice', 'ban', ...values],
];

test('a command gets a reply whatever follows it, and no member changes anything that needs a level', async () => {
  const { bot, owner, alice, group } = await openWorld();
  const { core } = bot;
  const claims = new Claims(core);
  const commands = fc.constantFrom(...allCommands(core).map(({ name }) => name));
  const seats = fc.constantFrom(
    ...[owner.dm, owner.in(group), alice.in(group)].map(({ account, room }) => ({ account, room })),
  );
  const property = fc.asyncProperty(seats, commands, soup(words), async ({ account, room }, command, args) => {
    const changes = await receiveMessage(core, claims, {
      type: 'inbound:message',
      key: 'fuzz',
      address: { platform: 'telegram', type: room.type, chat: room.id },
      sender: { id: `telegram:${account.id}`, name: account.name },
      text: `/${command} ${args}`,
      at: Date.now(),
      mentionsBot: true,
    });
    const writes = changes.flatMap((change) => ('strings' in change ? change.strings.join('?') : [])).join();
    expect(bot.logs.filter((line) => / ERROR /.test(line))).toEqual([]);
    expect(writes).toMatch(/INSERT INTO (outbox|inbox)/);
    if (account === alice.account) expect(writes).not.toMatch(/(INTO|FROM) (settings|levels|holds|schedules)\b/);
  });
  await fc.assert(property, runs(3000));
});

test('a value is refused with its reason, or is read the same after a restart', async () => {
  const { bot, configFile } = await openWorld();
  const { settings } = bot.core;
  const verdicts = new Verdicts();
  const where = { layer: 'global', byOwner: true } as const;
  const property = fc.asyncProperty(fc.constantFrom(...settings.declared), soup(values, 3), async (setting, typed) => {
    const value = await verdicts.of(() => settings.parse(setting, typed, where));
    if (value === undefined) return;
    await settings.setGlobal(setting.key, value);
    const saved = (await loadConfig({ file: configFile, env: {} })).values.settings[setting.key];
    expect(settings.parse(setting, saved, where)).toEqual(value);
  });
  await fc.assert(property, runs(1000));
  expect(verdicts.areMixed).toBe(true);
});

test('quotes come off only in pairs', () => {
  expect(['"a" and "b"', "'it's fine'", '“a”'].map(text.parse)).toEqual(['"a" and "b"', "it's fine", 'a']);
  for (const typed of ['"a, b"', '"a", "b"', '["a", “b”]']) expect(list.parse(typed)).toEqual(['a', 'b']);
});

test('no list or text that a setting accepts keeps a chat from answering', async () => {
  const { bot, owner, group } = await openWorld({ model: () => 'Still here' });
  const open = bot.core.settings.declared.filter(
    ({ type, key }) => type.parse('a b') !== undefined && key !== 'workspace',
  );
  const seat = owner.in(group);
  const property = fc.asyncProperty(fc.constantFrom(...open), soup(values, 4), async ({ key }, typed) => {
    await seat.asks(`/session.set ${key} ${typed.toWellFormed()}`);
    expect(await seat.asks('@bot hello')).toBe('Still here');
    await seat.asks('/session.reset');
  });
  await fc.assert(property, runs(40));
});

test('only a bare yes approves, and a denial keeps its reason', () => {
  const yes = ['approve', 'Approved', 'YES', '批准', '同意'];
  const no = ['deny', 'No', '拒绝', '不同意'];
  const letters = (text: string) => text.replace(/[^\p{L}\p{N}]/gu, '').toLowerCase();
  const seen = new Set<string | undefined>();
  const property = fc.property(soup([...yes, ...no, 'not', 'but', 'yesterday', 'nothing', '不'], 3), (typed) => {
    const answer = readApproval(typed);
    seen.add(answer?.choice);
    if (answer?.choice === 'approve') expect(yes.map(letters)).toContain(letters(typed));
    if (answer?.choice !== 'deny') return;
    expect(no.map((word) => letters(word + (answer.text ?? '')))).toContain(letters(typed));
  });
  fc.assert(property, runs(5000));
  expect(seen).toEqual(new Set(['approve', 'deny', undefined]));
});

test('a name is refused with a reason, or means a chat that exists', async () => {
  const { bot, owner, trusted, group } = await openWorld();
  for (const seat of [owner.dm, trusted.dm, owner.in(group)]) await seat.asks('@bot hello');
  const [{ id }] = await bot.rows<{ id: string }>("SELECT id FROM sessions WHERE chat_key = 'telegram:dm:1001'");
  const asker = { session: await bot.core.sessions.get(id), actor: { people: [{ id: owner.id, name: 'Olivia' }] } };
  const verdicts = new Verdicts();
  const names = soup(['the', 'Team', 'group', 'dm', 'Tara', '@tara', '-100200', 'telegram:', '群', '的'], 4);
  const property = fc.asyncProperty(names, fc.constantFrom(1, 1, 1, 1, 3000), async (name, times) => {
    const chat = await verdicts.of(() => findChat(bot.core, name.repeat(times), asker));
    if (chat) expect(['1001', '1003', '-100200']).toContain(chat.address.chat);
  });
  await fc.assert(property, runs(300));
  expect(verdicts.areMixed).toBe(true);
});
