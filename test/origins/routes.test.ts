// Each way in which text enters or stays in a context brings its voices along.
import { expect, test } from 'vitest';
import { contextOrigin, passagesOf } from '../../src/session/context.ts';
import { frame } from '../../src/session/frame.ts';
import { post } from '../../src/session/inbox.ts';
import { sql } from '../../src/store/database.ts';
import { minuteMs } from '../../src/util/time.ts';
import { document } from '../features/media/files.ts';
import { startSite } from '../features/web/site.ts';
import { noCards } from '../kit/index.ts';
import { openOrigins } from './kit.ts';

const sorted = (...voices: string[]) => voices.toSorted();

test("a DM has only its person's voice, also when she quotes the bot", async () => {
  const { owner, voices } = await openOrigins();
  await owner.dm.asks('hello');
  await owner.dm.asks('why?', { quote: owner.dm.messages.at(-1).id });
  expect(await voices()).toEqual([owner.id]);
});

test('overheard words bring their voice, and undoing the turn takes it away', async () => {
  const { owner, alice, group, voices } = await openOrigins();
  await alice.in(group).says('psst');
  await owner.in(group).asks('@bot hello');
  expect(await voices()).toEqual(sorted(owner.id, alice.id));
  await owner.in(group).asks('/undo');
  expect(await voices()).toEqual([]);
});

test("a quote has its author's voice, and what the sender typed stays hers", async () => {
  const { owner, alice, group, stateOf } = await openOrigins({ settings: { 'trigger.context': 0 } });
  await owner.in(group).asks('@bot mine', { quote: await alice.in(group).says('hers') });
  const passages = passagesOf(await stateOf());
  expect(passages.find(({ text }) => text.includes('hers')).origin.voices).toContain(alice.id);
  expect(passages.find(({ text }) => text.includes('mine')).origin).toEqual({ voices: [owner.id] });
  expect(passages.at(-1)).toMatchObject({ text: 'Fine by me', ownWords: true, origin: { byModel: true } });
});

test.each([
  ['forward', { forwarded: true }],
  ['attachment', { files: [document('a.txt', 'words')] }],
])('a %s is from outside', async (source, options) => {
  const { owner, voices } = await openOrigins();
  await owner.dm.asks('look', options);
  expect(await voices()).toEqual(sorted(owner.id, `outside:${source}`));
});

test.each([200, 404])('a page with status %i is from outside, and so is its saved copy', async (status) => {
  const site = await startSite((_, response) => response.writeHead(status).end('words '.repeat(9000)));
  const { owner, plan, voices, bot } = await openOrigins({ settings: { 'web.privateHosts': site.host } });
  plan('web_fetch', { url: site.url });
  await owner.dm.asks(`read ${site.url}`);
  expect(await voices()).toContain('outside:web');
  const saved = await bot.core.store.all(sql`SELECT origin FROM outputs`);
  expect(saved).toEqual(status === 200 ? [{ origin: expect.stringContaining('outside:web') }] : []);
});

test("a plugin's result is from outside unless it says otherwise", async () => {
  const plugin = `export default ({ tool, z, noOrigin }) => ({ name: 'two', tools: [undefined, noOrigin].map((origin, n) =>
    tool({ name: 'tool' + n, description: 'x', input: z.object({}), risk: 'safe', origin, run: () => ({ result: 'x' }) })) });`;
  const { owner, plan, voices } = await openOrigins({
    files: { 'two.mjs': plugin },
    config: { plugins: ['config/two.mjs'] },
  });
  plan('tool1');
  await owner.dm.asks('go');
  expect(await voices()).toEqual([owner.id]);
  plan('tool0');
  await owner.dm.asks('go');
  expect(await voices()).toContain('outside:tool');
});

test('mail and logged messages that were stored without an origin are from outside', async () => {
  const { owner, alice, group, voices, bot, clear } = await openOrigins();
  await alice.in(group).says('psst');
  await bot.settle();
  await bot.core.store.commit([sql`UPDATE chat_log SET origin = NULL`]);
  await owner.in(group).asks('@bot hello');
  expect(await voices()).toEqual(sorted(owner.id, 'outside:unknown'));
  await clear(owner.in(group));
  const { id } = await bot.core.store.get(sql`SELECT id FROM sessions WHERE kind = 'chat'`);
  await bot.core.store.commit(post(id, { type: 'input', source: 'x', text: frame('message', {}, 'x'), joins: 'any' }));
  expect(await voices()).toEqual(['outside:unknown']);
});

test('recalled words bring their voices back', async () => {
  const { owner, alice, group, voices, plan } = await openOrigins();
  await alice.in(group).asks('@bot marmalade');
  await owner.in(group).asks('/undo');
  plan('recall', { query: 'marmalade' });
  await owner.in(group).asks('@bot search');
  expect(await voices()).toEqual(sorted(owner.id, alice.id));
});

test('a note keeps the voices that it was written from, until someone who may confirms it', async () => {
  const { owner, alice, group, voices, plan, clear } = await openOrigins();
  const seat = owner.in(group);
  await alice.in(group).says('psst');
  plan('remember', { text: 'Tea at four' });
  await seat.asks('@bot note it');
  await clear(seat);
  await seat.asks('@bot hello');
  expect(await voices()).toContain(alice.id);

  const [, id] = /(\w+) · Olivia\* /.exec(await seat.asks('/memory'));
  expect(await alice.in(group).asks(`/memory confirm ${id}`)).toContain('level 2');
  expect(await seat.asks('/memory confirm nothing')).toContain('There is no note');
  expect(await seat.asks(`/memory confirm ${id}`)).toContain('Tea at four');
  await clear(seat);
  await seat.asks('@bot hello');
  expect(await voices()).toEqual([owner.id]);
});

test("a reminder brings its setter's voice", async () => {
  const { owner, alice, group, voices, plan, bot } = await openOrigins();
  plan('remind', { text: 'psst', at: 'in 5m' });
  await alice.in(group).asks('@bot remind me');
  await owner.in(group).asks('/undo');
  bot.clock.jump(6 * minuteMs);
  await group.sees('⏰');
  await owner.in(group).asks('@bot hello');
  expect(await voices()).toEqual(sorted(owner.id, alice.id));
});

test('a timer fires with the voices that it was written from', async () => {
  const { owner, plan, bot, clear, voices } = await openOrigins({
    config: noCards,
    settings: { permissionMode: 'auto' },
  });
  plan('cron_create', { prompt: 'later', at: 'in 5m' });
  await owner.dm.asks('look', { forwarded: true });
  await clear(owner.dm);
  bot.clock.jump(6 * minuteMs);
  await owner.dm.sees('Fine by me', { times: 2 });
  expect(await voices()).toEqual(sorted(owner.id, 'outside:forward'));
});

test("a persona has its setter's voice", async () => {
  const { owner, admin, group, voices } = await openOrigins();
  await admin.in(group).asks('/session.set persona You are a pirate');
  await owner.in(group).asks('@bot hello');
  expect(await voices()).toEqual(sorted(owner.id, admin.id));
});

test('a summary has the voices of what it stands for', async () => {
  const { owner, alice, group, stateOf, lastRequest } = await openOrigins({ settings: { contextTokens: 8000 } });
  await alice.in(group).asks('@bot psst');
  for (let turn = 0; turn < 10; turn++) await owner.in(group).asks(`@bot ${'lorem '.repeat(500)}`);
  expect(lastRequest()).toContain('THE SUMMARY');
  expect((await stateOf()).history[0].origin).toMatchObject({ voices: expect.arrayContaining([alice.id]) });
});

test.each([
  ['a subtask', 'create_subtask', { task: 'look' }],
  ['a fork', 'create_subtask', { task: 'look', agent: 'fork' }],
  [
    'a workflow',
    'run_workflow',
    { script: "export const meta = { name: 'w', description: 'w' };\nreturn agent('look');" },
  ],
])("%s takes its starter's voices along, and brings back those that it met", async (_, name, input) => {
  const site = await startSite((_, response) => response.end('words'));
  const settings = { permissionMode: 'auto', 'subtask.gatherMs': 0, 'web.privateHosts': site.host };
  const { owner, model, stateOf, voices } = await openOrigins({ config: noCards, settings });
  model.respond(({ fresh, results }) => {
    if (/from="parent"/.test(fresh)) return { calls: [{ name: 'web_fetch', input: { url: site.url } }] };
    if (results.length > 0) return 'Done';
    return fresh.includes('begin') ? { calls: [{ name, input }] } : 'Heard';
  });
  await owner.dm.says(`begin ${site.url}`, { forwarded: true });
  await owner.dm.sees('Heard');
  expect(await voices('subtask')).toEqual(sorted(owner.id, 'outside:forward', 'outside:web'));
  expect(contextOrigin(await stateOf()).voices).toContain('outside:web');
});

test('the card for deleting a job does not show the group what the job was written from', async () => {
  const { owner, alice, group, plan, bot } = await openOrigins({ config: noCards });
  plan('list_files');
  plan('cron_create', { prompt: 'about merger42', at: 'in 5m' });
  await owner.in(group).asks('@bot go');
  const [{ id }] = await bot.rows('SELECT id FROM schedules');
  await alice.in(group).says('psst');
  plan('cron_delete', { id });
  await owner.in(group).says('@bot good morning');
  expect((await owner.in(group).card('cron_delete').find()).text).not.toContain('merger42');
});

test("an MCP server's reason for not connecting is from outside", async () => {
  const site = await startSite((_, response) => response.writeHead(500).end('words'));
  const { owner, plan, voices } = await openOrigins({ config: { mcpServers: { down: { url: site.url } } } });
  plan('mcp__down__list-tools');
  await owner.dm.asks('go');
  expect(await voices()).toContain('outside:tool');
});
