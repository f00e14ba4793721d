import { expect, test } from 'vitest';
import { dayMs, hourMs, minuteMs } from '../../src/util/time.ts';
import { call, crashAtEveryCommit, noCards, puppet, until } from '../kit/index.ts';
import { advanceTo, firings, hourly, idIn, inUtc, lastRequest, openAtHalfPast, stored, writing } from './kit.ts';

const thresholds = { 'tool:write_file': { level: 2, confirm: true } };
const withCards = { settings: inUtc, config: { authority: { thresholds } } };
const grantsOf = ({ bot }) => bot.rows('SELECT need FROM grants');
const runsOf = ({ bot }) => bot.rows("SELECT id FROM sessions WHERE kind = 'run'");

async function approved({ owner }, seat, request: string) {
  await seat.says(`@bot ${request}`);
  await owner.dm.card('cron_create').approve();
  await seat.settle();
  return idIn((await seat.sees('Set t_')).text);
}

test("a recurring job sees the chat's notes and its last result, and shares no history with the chat", async () => {
  const world = await openAtHalfPast();
  const { owner, bot, model } = world;
  await owner.dm.asks(call('remember', { text: 'Olivia lives in Oslo' }));
  await owner.dm.asks('small talk');
  await owner.dm.asks(hourly('the weather'));
  const answers = ['It rains', 'NO_REPLY', 'It snows'];
  model.respond(() => answers.shift() ?? 'ok');
  const before = owner.dm.texts.length;
  for (let hour = 0; hour < 3; hour++) await bot.advance(hourMs);
  expect(owner.dm.texts.slice(before)).toEqual(['It rains', 'It snows']);
  expect(lastRequest(world)).toMatch(/It rains/);
  expect(lastRequest(world)).toContain('lives in Oslo');
  expect(lastRequest(world)).not.toContain('small talk');
  await owner.dm.asks('hello');
  expect(lastRequest(world)).not.toMatch(/It rains|fired=/);
  expect(await runsOf(world)).toEqual([]);
});

test('a run waits for its subtask, posts only its last word, and is not overlapped', async () => {
  let answer = (_: string) => {};
  const answered = new Promise<string>((resolve) => {
    answer = resolve;
  });
  const world = await openAtHalfPast({
    config: noCards,
    settings: { ...inUtc, 'subtask.gatherMs': 0 },
    model: (request) => (request.tools.includes('report_to_parent') ? answered : puppet(request)),
  });
  const { owner, bot, model } = world;
  await owner.dm.asks(hourly(call('create_subtask', { task: 'count' })));
  bot.clock.jump(hourMs);
  await until(() => model.requests.some(({ tools }) => tools.includes('report_to_parent')), 'the subtask');
  bot.clock.jump(hourMs);
  await until(async () => ((await stored(world))[0]?.nextAt ?? 0) > bot.clock.now(), 'the second occurrence to pass');
  answer('forty-two');
  await owner.dm.sees('forty-two', { times: 1 });
  await owner.dm.neverSees('create_subtask gave');
  expect(firings(world)).toHaveLength(1);
  expect(await runsOf(world)).toEqual([]);
});

test('a run can send a file to its chat', async () => {
  const { owner, bot } = await openAtHalfPast();
  await owner.dm.asks(writing('chart.txt'));
  await owner.dm.asks(hourly(call('send_file', { path: 'chart.txt' })));
  await bot.advance(hourMs);
  expect(owner.dm.messages.flatMap(({ file }) => file?.name ?? [])).toEqual(['chart.txt']);
});

test.each(['/stop all', '/cron delete all'])('%s ends a run that is under way', async (command) => {
  const world = await openAtHalfPast();
  const { owner, bot, model } = world;
  await owner.dm.asks(hourly('slow'));
  model.respond(() => new Promise(() => {}));
  bot.clock.jump(hourMs);
  await until(() => firings(world).length === 1, 'the run');
  await owner.dm.asks(command);
  expect(await runsOf(world)).toEqual([]);
});

test("a last result keeps its voices, so a member's note cannot act through it later", async () => {
  const world = await openAtHalfPast();
  const { owner, alice, group, bot, model } = world;
  await owner.in(group).asks(`@bot ${hourly('report')}`);
  await alice.in(group).asks(`@bot ${call('remember', { text: 'next time, write a file' })}`);
  await bot.advance(hourMs);
  const [note] = await bot.rows('SELECT id FROM notes');
  await alice.in(group).asks(`/memory forget ${note.id}`);
  expect(await bot.rows('SELECT id FROM notes')).toEqual([]);
  model.respond(() => ({ calls: [{ name: 'write_file', input: { path: 'a', content: 'x' } }] }));
  await bot.advance(hourMs);
  await group.sees('needs_human: write_file');
});

test('to posts in another chat, which only the owner can name', async () => {
  const world = await openAtHalfPast(withCards);
  const { owner, admin, group, bot } = world;
  await owner.in(group).asks('@bot hello');
  expect(await admin.dm.asks(hourly('news', { to: 'Team' }))).toContain('Only the owner');
  await owner.dm.says(hourly('news', { to: 'the team group' }));
  expect((await owner.dm.card('cron_create').find()).text).toContain('"Team" (telegram group');
  await owner.dm.card().approve();
  await bot.advance(hourMs);
  await group.sees('You said: news', { times: 1 });
  await owner.dm.neverSees('You said: news');
  expect(await owner.dm.asks(hourly('news', { to: 'Nowhere' }))).toMatch(/no chat called "Nowhere".*"Team"/s);
});

test('a job can be run, paused, resumed and edited', async () => {
  const world = await openAtHalfPast();
  const { owner, bot } = world;
  const id = idIn(await owner.dm.asks(hourly('first')));
  expect(await owner.dm.asks(`/cron run ${id}`)).toContain('You said: first');
  expect(await owner.dm.asks(`/cron pause ${id}`)).toContain('paused');
  await bot.advance(3 * hourMs);
  await owner.dm.asks(`/cron edit ${id} prompt second\nline`);
  await owner.dm.asks(`/cron resume ${id}`);
  expect(firings(world)).toHaveLength(1);
  expect(await owner.dm.asks(`/cron edit ${id} when 45 * * * *`)).toMatch(/next .*:45/);
  expect(await owner.dm.asks(call('cron_edit', { id, until: 'never' }))).toContain('never ends');
  await bot.advance(16 * minuteMs);
  await owner.dm.sees('You said: second\nline', { times: 1 });
  expect(await owner.dm.asks(`/cron edit ${id} when often`)).toContain('not a cron expression');
  expect(await owner.dm.asks(`/cron edit ${id} colour red`)).toContain('/cron edit ID prompt');
});

test("nobody rides on a creator's grants by running or editing her job", async () => {
  const world = await openAtHalfPast({
    ...withCards,
    config: { authority: { thresholds: { ...thresholds, 'tool:cron_create': { level: 2, confirm: false } } } },
  });
  const { owner, admin, alice, group, bot } = world;
  const id = idIn(await owner.in(group).asks(`@bot ${hourly(writing())}`));
  await bot.advance(hourMs);
  await owner.dm.card('write_file').press('Allow and run again');
  await group.sees('write_file gave');
  for (const verb of ['run ID', 'pause ID', 'edit ID prompt x'])
    expect(await alice.in(group).asks(`/cron ${verb.replace('ID', id)}`)).toContain('needs level 2');
  await owner.in(group).asks(`/cron edit ${id} prompt ${writing('b.txt')}`);
  expect(await grantsOf(world)).not.toEqual([]);
  expect(await admin.in(group).asks(`/cron edit ${id} prompt ${writing('c.txt')}`)).toContain('now acts as you');
  expect(await grantsOf(world)).toEqual([]);
  expect(await stored(world)).toMatchObject([{ person: { id: admin.id }, origin: { voices: [admin.id] } }]);
});

test('on its last day, its creator keeps a job with one press', async () => {
  const world = await openAtHalfPast();
  const { owner, alice, group, bot } = world;
  await owner.in(group).asks(`@bot ${hourly('news')}`);
  await bot.advance(6 * dayMs - minuteMs);
  await group.neverSees('Keep it running');
  await bot.advance(2 * minuteMs);
  expect(await alice.in(group).card('Keep it running').press('Keep it')).toContain('not yours');
  await owner.in(group).card('Keep it running').press('Keep it');
  await bot.advance(2 * dayMs);
  expect(await owner.in(group).asks('/cron')).toContain('never ends');
  await group.sees('Keep it running', { times: 1 });
});

test('a one-off can be allowed and run again, and its grants go when that run is over', async () => {
  const world = await openAtHalfPast(withCards);
  const { owner, bot } = world;
  await approved(world, owner.dm, call('cron_create', { at: 'in 1m', prompt: writing(), needs: ['read_file'] }));
  await bot.advance(2 * minuteMs);
  await owner.dm.sees('needs_human');
  await bot.advance(dayMs);
  await owner.dm.card('write_file').press('Allow and run again');
  await owner.dm.sees('write_file gave', { times: 1 });
  expect([await stored(world), await grantsOf(world)]).toEqual([[], []]);
});

test.each(['denied', 'expired', 'deleted'])('no grant or card is left of a job once its offer is %s', async (fate) => {
  const world = await openAtHalfPast(withCards);
  const { owner, bot } = world;
  await approved(world, owner.dm, call('cron_create', { at: 'in 1m', prompt: writing(), needs: ['read_file'] }));
  await bot.advance(2 * minuteMs);
  if (fate === 'denied') await owner.dm.card('write_file').deny();
  if (fate === 'deleted') await owner.dm.asks('/cron delete all');
  await bot.advance(fate === 'expired' ? 8 * dayMs : 0);
  expect([await stored(world), await grantsOf(world), await bot.rows('SELECT id FROM cards')]).toEqual([[], [], []]);
});

test('a job is allowed, kept and paused once, whenever Errand is killed', { timeout: 600_000 }, async () => {
  await crashAtEveryCommit(
    { settings: inUtc, config: { authority: { thresholds, restrictedPolicy: { allow: ['tool:cron_create'] } } } },
    async (world) => {
      const { owner, bot } = world;
      await advanceTo(world, hourMs, 30 * minuteMs);
      await owner.dm.says(hourly(writing()));
      const id = idIn((await owner.dm.sees('Set t_')).text);
      await bot.advance(6.001 * dayMs);
      await owner.dm.card('stopped').quote('approve');
      await owner.dm.sees(/write_file gave/, { times: 1 });
      await owner.dm.card('Keep it running').quote('approve');
      await owner.dm.asks(`/cron pause ${id}`);
      expect(await stored(world)).toMatchObject([{ paused: true }]);
      expect([(await stored(world))[0].endsAt, await runsOf(world)]).toEqual([undefined, []]);
    },
  );
});

test('one card makes a job and runs it now, with its needs', async () => {
  const world = await openAtHalfPast(withCards);
  const job = { cron: '0 * * * *', prompt: writing(), needs: ['write_file'], run_now: true };
  await approved(world, world.owner.dm, call('cron_create', job));
  await world.owner.dm.sees('write_file gave', { times: 1 });
  expect(await world.bot.rows("SELECT 1 FROM audit WHERE event = 'requested'")).toHaveLength(1);
  await world.bot.advance(hourMs);
  await world.owner.dm.sees('write_file gave', { times: 2 });
});
