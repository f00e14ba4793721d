// A group's later turns may not see a private report, so one that its own turn could not tell comes again.
import { expect, test } from 'vitest';
import * as z from 'zod';
import { tool } from '../../src/session/tool.ts';
import { openWorld, until } from '../kit/index.ts';
import { peek, secret } from './peek.ts';

const tools = [
  peek,
  tool({ name: 'launch', description: '', input: z.object({}), risk: 'dangerous', run: () => ({ result: 'gone' }) }),
];

/** The model answers the report with `onReport` the first time, and else tells whatever it can see of it. */
async function openWithReport(onReport) {
  const world = await openWorld({
    features: [() => ({ name: 'props', tools })],
    config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask', 'tool:peek'] } } },
    settings: { 'subtask.gatherMs': 0 },
  });
  let reports = 0;
  world.model.respond(({ tools, results, fresh, raw }) => {
    if (tools.includes('report_to_parent')) return results[0]?.text ?? { calls: [{ name: 'peek', input: {} }] };
    if (fresh.includes('type="subtask"') && ++reports === 1) return onReport();
    if (fresh.includes('begin')) return { calls: [{ name: 'create_subtask', input: { task: 'look' } }] };
    return raw.includes(secret) ? `Told: ${secret}` : 'Fine';
  });
  await world.owner.in(world.group).says('@bot begin');
  await until(() => reports > 0, 'the report');
  return world;
}

const timesTold = ({ messages }) => messages.filter(({ text }) => text.includes(secret)).length;

test.each(['owner', 'alice'])('a report whose turn %s detaches at a card is told once', async (who) => {
  const world = await openWithReport(() => ({ calls: [{ name: 'launch', input: {} }] }));
  const { owner, group, bot, model } = world;
  await owner.dm.card('launch').find();
  const from = model.requests.length;
  await world[who].in(group).says('@bot any news?');
  await group.sees(secret);
  await bot.settle();
  expect(timesTold(group)).toBe(1);
  expect(model.requests.at(-1).raw.split(secret)).toHaveLength(2);
  expect(model.requests[from].raw.includes(secret)).toBe(who === 'owner');
});

test('a report that overheard words hide in mid-turn is told in a turn of its own', async () => {
  let release: (reply: object) => void;
  const { owner, alice, group, bot } = await openWithReport(() => new Promise((resolve) => (release = resolve)));
  await alice.in(group).says('say it aloud');
  await owner.in(group).says('@bot and hurry');
  await until(async () => (await bot.rows("SELECT 1 FROM inbox WHERE mail LIKE '%hurry%'")).length > 0, 'the message');
  release({ calls: [{ name: 'check_subtask', input: { id: 'none' } }] });
  await group.sees(secret);
  await bot.settle();
  expect(group.messages.slice(-2).map(({ text }) => text)).toEqual(['Fine', expect.stringContaining('Told')]);
  expect(timesTold(group)).toBe(1);
});
