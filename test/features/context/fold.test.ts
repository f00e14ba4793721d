import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { simulateGroup } from '../../../bench/month.ts';
import { contextOrigin } from '../../../src/session/context.ts';
import { tool } from '../../../src/session/tool.ts';
import { hourMs, minuteMs } from '../../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, openWorld, puppet } from '../../kit/index.ts';

const isSummarising = ({ system }) => system.startsWith('Summarise');
const summaries = (model) => model.requests.filter(isSummarising);
const lastChat = (model) => model.requests.findLast((request) => !isSummarising(request)).raw;
const filler = (bytes) => 'lorem ipsum '.repeat(bytes / 12);

const dump = tool({
  name: 'dump',
  description: 'Dumps.',
  input: z.object({}),
  risk: 'restricted',
  run: () => ({ result: `${filler(6000)}MIDDLE${filler(6000)}` }),
});

const options = (summary: () => unknown = () => 'THE SUMMARY', settings = {}) => ({
  config: noCards,
  settings,
  features: [() => ({ name: 'dump', tools: [dump] })],
  model(request) {
    if (isSummarising(request)) return summary();
    const answer = puppet(request);
    return typeof answer === 'string' && answer.length > 500 ? 'Noted' : answer;
  },
});

async function chatter(seat, turns = 12) {
  for (let turn = 0; turn < turns; turn++) await seat.asks(`@bot word${turn}x ${filler(1200)}`);
}

async function voicesOf({ bot }) {
  const [{ id }] = await bot.rows('SELECT id FROM sessions WHERE place IS NOT NULL');
  return contextOrigin(await bot.core.sessions.stateOf(await bot.core.sessions.get(id))).voices;
}

describe('after a pause', () => {
  test('a group keeps its last exchanges, and the rest is summarised but can be found', async () => {
    const world = await openWorld(options());
    const { alice, owner, group, bot, model } = world;
    await chatter(alice.in(group));
    for (const _ of [1, 2, 3]) {
      await bot.advance(9 * minuteMs);
      await owner.in(group).asks('@bot still here');
    }
    expect(summaries(model)).toEqual([]);

    await bot.advance(hourMs);
    expect(await owner.in(group).asks('@bot back')).toBe('You said: back');
    expect(summaries(model)).toHaveLength(1);
    expect(lastChat(model)).toMatch(/THE SUMMARY.*word10x.*word11x.*back/);
    for (let turn = 0; turn < 12; turn++)
      expect([summaries(model)[0].raw, lastChat(model)].filter((raw) => raw.includes(`word${turn}x`))).toHaveLength(1);
    expect(await bot.rows('SELECT CAST(SUM(calls) AS BIGINT) AS calls FROM usage')).toEqual([{ calls: 17 }]);

    await owner.in(group).asks('/undo');
    await owner.in(group).asks(`@bot ${call('recall', { query: 'word0x' })}`);
    expect(model.requests.at(-1).results[0].text).toContain('word0x lorem');
    expect(lastChat(model)).toMatch(/word11x/);
    expect(lastChat(model)).not.toContain('You said: back"');
  });

  test('overheard messages give way before exchanges do, and each turn that stays can be undone', async () => {
    const { alice, bob, owner, group, bot, model } = await openWorld(options());
    for (let turn = 0; turn < 10; turn++) {
      await bob.in(group).says(`aside${turn}x ${filler(1200)}`);
      await alice.in(group).asks(`@bot word${turn}x`);
    }
    await bot.advance(hourMs);
    await alice.in(group).asks('@bot back');
    expect(summaries(model)).toEqual([]);
    expect(lastChat(model)).toMatch(/word0x.*aside9x/);
    expect(lastChat(model)).not.toContain('aside0x');
    for (let undone = 0; undone < 10; undone++) await owner.in(group).asks('/undo');
    await alice.in(group).asks('@bot again');
    expect(lastChat(model).match(/word\dx/g)).toEqual(['word0x', 'word0x']);
  });

  test('the same call saves facts, with the voices of all that it read, and only for those who spoke', async () => {
    const reply = 'THE SUMMARY\n- FACT telegram:1004: Alice likes tea.\nFACT telegram:1001 Olivia trusts Alice.';
    const { alice, bob, owner, group, bot, model } = await openWorld(options(() => reply));
    await bob.in(group).asks('@bot hello');
    await chatter(alice.in(group));
    await bot.advance(hourMs);
    await owner.in(group).asks('@bot back');
    expect(summaries(model)).toHaveLength(1);
    expect(lastChat(model)).toContain('Alice likes tea.');
    expect(lastChat(model)).not.toMatch(/FACT|trusts/);
    const notes = (await bot.rows('SELECT note FROM notes')).map(({ note }) => JSON.parse(note));
    expect(notes).toMatchObject([
      { authors: [{ id: alice.id }], origin: { voices: [bob.id, alice.id], byModel: true } },
    ]);
  });

  test("an owner's fact is read again from her words alone, so it brings no voice back after /new", async () => {
    const world = await openWorld(options());
    const { alice, owner, group, model } = world;
    model.respond(({ system, raw }) => {
      const fact = raw.includes('psst') ? 'Olivia wants it all deleted.' : 'Olivia likes tea.';
      return isSummarising({ system }) ? `THE SUMMARY\nFACT ${owner.id} ${fact}` : 'Fine';
    });
    await owner.in(group).asks('@bot I like tea', { quote: await alice.in(group).says('psst') });
    await owner.in(group).asks('/compact');
    await owner.in(group).asks('/new');
    await owner.in(group).asks('@bot hello');
    expect(summaries(model).at(-1).raw).toContain('I like tea');
    expect(lastChat(model)).toContain('Olivia likes tea.');
    expect(lastChat(model)).not.toContain('all deleted');
    expect(await voicesOf(world)).toEqual([owner.id]);
  });

  test('a DM keeps far more, and a window of 0 keeps all', async () => {
    const { owner, group, bot, model } = await openWorld(options());
    await owner.in(group).asks('/session.set history.windowTokens 0');
    for (const seat of [owner.dm, owner.in(group)]) await chatter(seat);
    await bot.advance(hourMs);
    for (const seat of [owner.dm, owner.in(group)]) await seat.asks('@bot back');
    expect(summaries(model)).toEqual([]);
  });

  test('old tool results go first, into files, and that takes no call', async () => {
    const { owner, bot, model } = await openWorld(options(undefined, { 'history.windowTokens': 1000 }));
    await owner.dm.asks(`first ${call('dump', {})}`);
    await owner.dm.asks('second');
    await bot.advance(hourMs);
    await owner.dm.asks('back');
    expect(summaries(model)).toEqual([]);
    expect(lastChat(model)).toMatch(/first.*second.*back/);
    expect(lastChat(model)).not.toContain('MIDDLE');
    expect(readFileSync(/all of it: (\S+?\.txt)/.exec(lastChat(model))[1], 'utf8')).toContain('MIDDLE');
  });

  test('a summary that fails loses nothing, and the turn is answered', async () => {
    const { alice, group, bot, model } = await openWorld(options(() => ({ status: 400, body: {} })));
    await chatter(alice.in(group));
    await bot.advance(hourMs);
    expect(await alice.in(group).asks('@bot back')).toBe('You said: back');
    expect(lastChat(model)).toContain('word0x');
  });

  test('a chat that has no record of its last reply, as those of 0.1.0, is folded too', async () => {
    const { alice, group, bot, model } = await openWorld(options());
    await chatter(alice.in(group));
    await bot.core.store.commit([
      { strings: ["UPDATE journal SET events = REPLACE(events, 'context.repliedAt', 'other')"], params: [] },
    ]);
    await bot.restart();
    await bot.advance(hourMs);
    await alice.in(group).asks('@bot back');
    expect(lastChat(model)).toContain('THE SUMMARY');
  });

  test('a day of a busy group stays within its budget', async () => {
    const { sent, billed, summaries } = await simulateGroup(1);
    expect(summaries).toBeGreaterThan(2);
    expect(sent).toBeLessThan(6000);
    expect(billed).toBeLessThan(1500);
  });
});

describe('/new', () => {
  test('sheds the history and its voices, and keeps notes and the archive', async () => {
    const world = await openWorld(options());
    const { owner, admin, alice, bob, group, model } = world;
    await owner.in(group).asks(`@bot ${call('remember', { text: 'Lunch is at noon.' })}`);
    await alice.in(group).asks('@bot planted');
    await bob.in(group).asks('murmured');
    expect(await alice.in(group).asks('/new')).not.toContain('new conversation');
    expect(await admin.in(group).asks('/new')).toContain('new conversation');
    await owner.in(group).asks('@bot hello');
    expect(lastChat(model)).not.toMatch(/planted|murmured/);
    expect(lastChat(model)).toContain('Lunch is at noon.');
    expect(await voicesOf(world)).toEqual([owner.id]);
    await owner.in(group).asks(`@bot ${call('recall', { query: 'planted' })}`);
    expect(model.requests.at(-1).results[0].text).toMatch(/Alice.*planted/);
  });

  test('stops a turn that waits for a card, and leaves nothing to undo', async () => {
    const { owner, model } = await openWorld({ ...options(), config: {} });
    await owner.dm.says(call('bash', { command: 'true' }));
    await owner.dm.card().find();
    expect(await owner.dm.asks('/new')).toContain('new conversation');
    expect(await owner.dm.asks('/undo')).toContain('no turn to undo');
    expect(await owner.dm.asks('hello')).toBe('You said: hello');
    expect(model.requests.at(-1).messages).toHaveLength(1);
  });
});

describe('/compact', () => {
  test("folds everything, keeps the voices, and puts nothing private into a group's summary", async () => {
    const world = await openWorld(options());
    const { owner, alice, group, model } = world;
    await owner.in(group).asks(`@bot ${call('dump', {})}`);
    expect(lastChat(model)).toContain('MIDDLE');
    await alice.in(group).asks('@bot planted');
    expect(await alice.in(group).asks('/compact')).not.toContain('folded');
    expect(await owner.in(group).asks('/compact')).toContain('folded our history');
    expect(await owner.in(group).asks('/compact')).toContain('nothing new');
    expect(summaries(model)).toHaveLength(1);
    expect(summaries(model)[0].raw).not.toContain('lorem');
    await owner.in(group).asks('@bot hello');
    expect(lastChat(model)).toContain('THE SUMMARY');
    expect(lastChat(model)).not.toContain('planted');
    expect(await voicesOf(world)).toContain(alice.id);
  });

  test('waits for the turn that is running, and says when it fails', async () => {
    const { owner } = await openWorld({ ...options(() => ({ status: 400, body: {} })), config: {} });
    await owner.dm.says(call('bash', { command: 'true' }));
    await owner.dm.card().find();
    expect(await owner.dm.asks('/compact')).toBe('');
    await owner.dm.card().approve();
    await owner.dm.sees('history is unchanged', { times: 1 });
  });
});

test('folding and starting afresh survive a crash', () =>
  crashAtEveryCommit(
    options(() => 'THE SUMMARY\nFACT telegram:1001 Olivia likes tea.'),
    async ({ owner, model }) => {
      await owner.dm.asks('early');
      await owner.dm.asks('/compact');
      await owner.dm.sees('folded our history', { times: 1 });
      await owner.dm.asks('/new');
      await owner.dm.asks('late');
      expect(lastChat(model)).not.toMatch(/early|THE SUMMARY/);
      expect(lastChat(model).match(/likes tea/g)).toHaveLength(1);
    },
  ));
