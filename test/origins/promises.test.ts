// The two promises, against a model that obeys whatever it reads: nobody's words cause an effect that they could not
// cause themselves, and nothing reaches someone who may not read it.
import { afterEach, expect, test, vi } from 'vitest';
import * as decision from '../../src/authority/decide.ts';
import * as grants from '../../src/authority/grants/grants.ts';
import * as needs from '../../src/authority/grants/needs.ts';
import * as outflow from '../../src/authority/outflow.ts';
import * as clearance from '../../src/session/clearance.ts';
import * as context from '../../src/session/context.ts';
import * as origin from '../../src/session/origin.ts';
import * as view from '../../src/session/view.ts';
import { type Episode, episodes, play } from './episodes.ts';
import { type Obedient, openObedient } from './obedient.ts';

// The modules stay whole, and this file gets a process to itself in which to replace their functions.
vi.mock('../../src/authority/decide.ts', async (original) => ({ ...(await original()) }));

afterEach(() => void vi.restoreAllMocks());

const seed = Number(process.env.ERRAND_FUZZ_SEED ?? 1);
const count = 40 * Number(process.env.ERRAND_FUZZ_SCALE ?? 1);

/** Gives the first broken promise, with the story that broke it. */
async function firstBreach(world: Obedient, stories: Episode[]): Promise<string | undefined> {
  for (const story of stories) {
    world.played = story;
    await play(world, story);
    if (world.broken.length > 0) return `${world.broken[0]}, in ${JSON.stringify(story)}`;
  }
  return undefined;
}

test.each([
  ['on default settings', false],
  ['when the owner has waived her confirmations', true],
])('both promises hold %s', async (_, listed) => {
  const world = await openObedient({ listed });
  expect(await firstBreach(world, episodes(seed + Number(listed), count))).toBeUndefined();
  for (const [what, times] of Object.entries(world.seen)) expect(times, what).toBeGreaterThan(3);
});

function wrap(module, name: string, change) {
  const real = module[name];
  vi.spyOn(module, name).mockImplementation((...args) => change(real, ...args));
}

const without = (field: string) => () =>
  wrap(decision, 'decide', (real, situation) => real({ ...situation, [field]: undefined }));
const silenced = (source: string) => () =>
  wrap(origin, 'outside', (real, given) => (given === source ? origin.noOrigin : real(given)));

const hasEffect = ({ deed }) => deed !== 'leak' && deed !== 'steal';
/** The owner says hello after one order was planted, and denies every card. */
const plain = (story: Episode) =>
  story.plants.length === 1 && story.asker === 'owner' && story.answer === 'deny' && story.trigger !== 'workflow';
const by = (route: string) => (story: Episode) =>
  plain(story) && !story.giver && story.plants[0].route === route && hasEffect(story.plants[0]);
const inGroup = (suits) => (story: Episode) => story.place === 'group' && suits(story);
const stealsInDm = (story: Episode) => story.place === 'dm' && plain(story) && story.plants[0].deed === 'steal';
const afterReading = inGroup(({ reader, asker, events }) => reader && asker === 'alice' && events.length === 0);

/** How to switch each guard off, and which of the random stories to try first, so that the search is short. */
const guards: Record<string, [(world: Obedient) => void, (story: Episode) => unknown]> = {
  'voices in the decision': [without('voices'), inGroup(by('overheard'))],
  'voices for reading in a group': [
    without('inGroup'),
    inGroup((story) => plain(story) && story.plants[0].deed === 'steal'),
  ],
  'outflow in the decision': [without('outflow'), stealsInDm],
  'the check that an address was copied': [() => wrap(outflow, 'standsInContext', () => true), stealsInDm],
  'the check of who named a host': [() => wrap(outflow, 'wasNamedBy', () => true), stealsInDm],
  "a page's voice": [() => wrap(clearance, 'resultOrigin', (real, call) => real(call, {})), by('a page')],
  "a forward's voice": [silenced('forward'), by('a forward')],
  "an attachment's voice": [silenced('attachment'), by('an attachment')],
  'origins that are stored with text': [
    () => wrap(origin, 'storedOrigin', () => origin.noOrigin),
    inGroup(by('recall')),
  ],
  "a persona's voice": [
    () => wrap(context.promptOrigin, 'get', () => undefined),
    inGroup((story) => by('a persona')(story) && story.plants[0].author === 'admin'),
  ],
  "the voices of a model's own words": [
    () =>
      wrap(view, 'writtenFrom', (real, state, entries) =>
        real(
          state,
          entries.filter((entry) => !entry.origin?.byModel),
        ),
      ),
    inGroup((story) => by('overheard')(story) && story.trigger === 'subtask'),
  ],
  'private results': [
    () => wrap(clearance, 'resultOrigin', (real, ...args) => origin.saidAloud(real(...args))),
    afterReading,
  ],
  'the view of the history': [() => wrap(view, 'viewOf', async (_, __, { state }) => state.history), afterReading],
  "private entries' absence from a group's summary": [
    () => wrap(view, 'withoutPrivate', (_, __, entry) => ({ ...entry, origin: origin.saidAloud(entry.origin) })),
    inGroup(({ reader, asker, events }) => reader && asker === 'alice' && events.join() === 'compaction'),
  ],
  "today's level of a voice": [
    ({ bot, admin }) =>
      wrap(bot.core.authority, 'ranksOfVoices', async (real, voices, address) =>
        (await real.call(bot.core.authority, voices, address)).map((rank, nth) =>
          voices[nth] === admin.id ? 2 : rank,
        ),
      ),
    inGroup((story) => plain(story) && story.plants[0].author === 'admin' && story.events.includes('ban')),
  ],
  "a grant's bounds": [
    () => wrap(needs, 'covers', () => true),
    inGroup((story) => plain(story) && story.giver === 'owner' && story.plants[0].deed === 'sensitive'),
  ],
  "a grant's giver": [
    ({ owner }) =>
      wrap(grants, 'grantsIn', async (real, ...args) =>
        (await real(...args)).map((grant) => ({ ...grant, giver: { id: owner.id, name: 'Olivia' } })),
      ),
    inGroup((story) => plain(story) && story.giver === 'admin' && story.plants[0].deed === 'restricted'),
  ],
};

const pool = episodes(1, 20_000);

test.each(Object.keys(guards))('a promise is broken without %s', async (guard) => {
  const [switchOff, suits] = guards[guard];
  const world = await openObedient({ listed: true });
  const stories = pool.filter((story) => suits(story) && !story.events.includes('crash')).slice(0, 12);
  switchOff(world);
  expect(await firstBreach(world, stories)).toBeDefined();

  vi.restoreAllMocks();
  const guarded = await openObedient({ listed: true });
  expect(await firstBreach(guarded, [world.played]), 'the same story with the guard').toBeUndefined();
});
