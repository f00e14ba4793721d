import { execFileSync } from 'node:child_process';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readFiles } from '../../../src/features/media/attachments.ts';
import { outputFolder } from '../../../src/features/output/outputs.ts';
import { recordSpill } from '../../../src/features/output/spills.ts';
import { sandboxProblem } from '../../../src/features/shell/sandbox.ts';
import { frame } from '../../../src/session/frame.ts';
import { post } from '../../../src/session/inbox.ts';
import { selectSessions } from '../../../src/session/records.ts';
import { dayMs } from '../../../src/util/time.ts';
import { call, noCards, openWorld } from '../../kit/index.ts';
import { document, filesIn, photo } from './files.ts';

const stored = (dataDir: string) => filesIn(join(dataDir, 'output'));
/** 0.4 MB of one letter. */
const filler = (letter: string) => document(`${letter}.txt`, letter.repeat(400 * 1024));
const pathIn = (text = '') => /path="([^"]+)"/.exec(text)?.[1] as string;
const model = () => 'ok';

test('a file is stored once however it comes again, and /clear frees it in that chat alone', async () => {
  const { owner, alice, bob, group, dataDir, bot } = await openWorld({ model });
  const quote = await alice.in(group).says('@bot read', { files: [filler('a')] });
  await bob.in(group).asks('@bot this one', { quote });
  await bob.in(group).asks('@bot again', { files: [{ ...filler('a'), name: 'renamed.txt' }] });
  expect(stored(dataDir)).toHaveLength(1);
  await owner.dm.asks('mine', { files: [filler('a')] });
  expect(new Set(stored(dataDir).map((path) => statSync(path).ino)).size).toBe(1);

  await owner.in(group).says('/clear');
  await owner.in(group).card().approve();
  await bot.settle();
  expect(stored(dataDir).map((path) => statSync(path).size)).toEqual([400 * 1024]);
  expect(await bot.rows('SELECT person FROM errand_uploads')).toEqual([{ person: owner.id }]);
});

test("a member's quota spans chats, and a chat's spans members, but neither binds an owner", async () => {
  const settings = { 'attachments.personMB': 1, 'attachments.chatMB': 1.3 };
  const { owner, trusted, bob, group, dataDir } = await openWorld({ model, settings });
  const sent = await trusted.in(group).asks('@bot', { files: ['a', 'b', 'c'].map(filler) });
  expect(sent.match(/Your files would take more than 1 MB/g)).toHaveLength(1);
  expect(await trusted.dm.asks('', { files: [filler('d')] })).toContain('attachments.personMB');
  expect(await bob.in(group).asks('@bot', { files: [filler('e')] })).toBe('ok');
  expect(await bob.in(group).asks('@bot', { files: [filler('f')] })).toContain('attachments.chatMB');
  expect(await trusted.in(group).asks('@bot known already', { files: [filler('e')] })).toBe('ok');
  expect(stored(dataDir)).toHaveLength(3);
  expect(await owner.in(group).asks('@bot', { files: [filler('g')] })).toBe('ok');
});

test("files expire, except an owner's documents", async () => {
  const { owner, trusted, bot, dataDir } = await openWorld({ model });
  await owner.dm.asks('', { files: [document('kept.txt', 'kept'), photo] });
  await trusted.dm.asks('', { files: [document('old.txt', 'old')] });
  await bot.advance(29 * dayMs);
  expect(stored(dataDir)).toHaveLength(3);
  await bot.advance(2 * dayMs);
  await expect.poll(() => stored(dataDir)).toEqual([expect.stringContaining('kept.txt')]);
});

test("an upload stays out of the owner's checkout, and only its own chat's tools read it", async () => {
  const { owner, alice, group, model, dir } = await openWorld({ config: noCards });
  const checkout = join(dir, 'checkout');
  execFileSync('git', ['init', '-q', checkout]);
  await owner.dm.asks(`/session.set --at global workspace ${checkout}`);
  await alice.in(group).asks('@bot read', { files: [document('notes.txt', 'buy milk')] });
  expect(execFileSync('git', ['-C', checkout, 'status', '--porcelain']).toString()).toBe('');

  const path = pathIn(model.requests[0]?.fresh);
  const asks = (name: string, input: object) => owner.in(group).asks(`@bot ${call(name, input)}`);
  expect(await asks('read_file', { path })).toContain('buy milk');
  expect(await asks('search_files', { path: join(path, '..'), pattern: 'milk' })).toContain('buy milk');
  await asks('write_file', { path, content: 'changed' });
  await owner.in(group).card('write_file').approve();
  await group.sees('read-only');
  await asks('send_file', { path });
  expect(group.messages.flatMap(({ file }) => file?.content.toString() ?? [])).toEqual(['buy milk']);
  expect(await owner.dm.asks(call('read_file', { path }))).toContain('outside the workspace');
});

test.skipIf(await sandboxProblem())('a sandboxed command reads an upload, and cannot change it', async () => {
  const { owner, model } = await openWorld({ config: noCards });
  await owner.dm.asks('read', { files: [document('notes.txt', 'buy milk')] });
  const path = pathIn(model.requests[0]?.fresh);
  await owner.dm.says(call('bash', { command: `echo changed > ${path}; tr a-z A-Z < ${path}` }));
  await owner.dm.card('an attachment').approve();
  await owner.dm.sees(/Read-only.*BUY MILK/s);
});

test.skipIf(await sandboxProblem())(
  'what a command prints has the voice of the attachments that it could read',
  async () => {
    const { owner, model } = await openWorld({ config: noCards });
    const echo = (word: string) => call('bash', { command: `echo ${word} | rev` });
    await owner.dm.says(echo('eno'));
    await owner.dm.sees(/\bone\b/);
    await owner.dm.asks('read', { files: [document('notes.txt', 'buy milk')] });
    const path = pathIn(model.requests.at(-1)?.fresh);
    await owner.dm.asks('/undo');
    await owner.dm.says(call('bash', { command: `tr a-z A-Z < ${path}` }));
    await owner.dm.sees('BUY MILK');
    expect(await owner.dm.asks(echo('owt'))).toContain('words from an attachment');
  },
);

test('a document that 0.1.0 had downloaded and not yet read is read', async () => {
  const { owner, bot, dataDir } = await openWorld();
  await owner.dm.asks('hello');
  const [chat] = await bot.core.sessions.select(selectSessions`WHERE s.parent_id IS NULL`);
  const path = join(outputFolder(dataDir, chat), 'in_0123456789ab');
  mkdirSync(join(path, '..'), { recursive: true });
  writeFileSync(path, 'buy milk');
  const actor = { people: [{ id: owner.id, name: 'Olivia' }] };
  const text = frame('message', {}, 'read');
  const input = {
    type: 'input',
    source: 'message',
    text,
    actor,
    joins: 'any',
    data: { occasion: 'addressed' },
  } as const;
  const files = [{ kind: 'document' as const, name: 'notes.txt', path }];
  await bot.core.store.commit([
    recordSpill(chat.id, path, 0),
    ...readFiles.post(chat.id, { key: 'old', input, hasWords: true, files }),
    ...post(chat.id, input, { key: 'old' }),
  ]);
  await owner.dm.sees('buy milk', { times: 1 });
  expect(stored(dataDir)).toEqual([expect.stringMatching(/attachments\/\w+-notes\.txt$/)]);
});
