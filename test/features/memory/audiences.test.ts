// Plays random stories of people, links, groups, joins, leaves and erasures against a model that searches everywhere
// and repeats all that it finds. Every secret is a word of its own, and a plain model says who may see it.
import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';
import { link } from './setup.ts';

const seeds = Number(process.env.ERRAND_TEST_STORIES ?? 4);
const secretsIn = (text) => [...new Set(text.match(/secret\d+x/g))];

function generator(seed) {
  let state = seed * 7919;
  return (items) => {
    state = (state * 48_271) % 2_147_483_647;
    return items[state % items.length];
  };
}

async function play(seed) {
  const pick = generator(seed);
  const { alice, bob, trusted, group, groupAt, platform, model, bot } = await openWorld({
    settings: { access: 'open' },
  });
  const people = [alice, bob, trusted];
  const groups = [group, groupAt('100300', 'Club')];
  /** The accounts that are one person share a set. */
  const circles = new Map(people.map((one) => [one, new Set([one])]));
  /** For each group, the step at which each of its members was first seen. */
  const members = new Map(groups.map((each) => [each, new Map()]));
  const secrets = new Map();
  const seen = { crossings: 0 };
  const story = [];
  let step = 0;

  function invent(author, home) {
    const word = `secret${secrets.size}x`;
    secrets.set(word, { author, home, step, saidIn: new Map([[home, step]]) });
    return word;
  }

  /** `saidIn` has the last step at which it was said in each chat. */
  function maySee(place, { home, noteId, saidIn, isErased }) {
    if (isErased) return false;
    const hers = [...(circles.get(place) ?? [])];
    if (saidIn.has(place) || (noteId && hers.includes(home))) return true;
    return groups.some((each) => hers.some((account) => members.get(each).get(account) <= saidIn.get(each)));
  }

  /** `place` is a group, or the person whose DM it is. What the model finds, it says aloud there. */
  async function turn(who, place, words, calls) {
    const before = model.requests.length;
    model.respond(({ results }) =>
      results.length > 0 ? `Found ${secretsIn(results.map(({ text }) => text).join()).join(' ')}` : { calls },
    );
    await (place === who ? who.dm : who.in(place)).asks(`@bot ${words}`);
    expect(model.requests.length).toBeGreaterThan(before);
    for (const word of secretsIn(
      model.requests
        .slice(before)
        .map(({ raw }) => raw)
        .join(),
    )) {
      expect(
        maySee(place, secrets.get(word)),
        `${word} of step ${secrets.get(word).step}, after ${story.join(', ')}`,
      ).toBe(true);
      if (secrets.get(word).home !== place) seen.crossings++;
    }
    const results = model.requests
      .at(-1)
      .results.map(({ text }) => text)
      .join();
    for (const word of secretsIn(results)) secrets.get(word).saidIn.set(place, step);
    return results;
  }

  const enter = (who, where) => members.get(where).has(who) || members.get(where).set(who, step);
  const searches = [{}, { chat: 'Team' }, { chat: 'Club' }, { chat: 'Alice' }].map((input) => ({
    name: 'recall',
    input: { ...input, limit: 100 },
  }));
  const acts = {
    async chat(who, where) {
      enter(who, where);
      await who.in(where).says(invent(who, where));
    },
    tell: (who) => turn(who, who, invent(who, who), [searches[0]]),
    async note(who) {
      const text = invent(who, who);
      secrets.get(text).noteId = /note (\w+)/.exec(
        await turn(who, who, 'note', [{ name: 'remember', input: { text } }]),
      )[1];
    },
    async share(who, where) {
      const note = pick([...secrets.values()].filter(({ noteId }) => noteId));
      if (!note) return;
      enter(who, where);
      const isHers = !note.isErased && circles.get(who).has(note.home);
      expect(await who.in(where).asks(`/memory share ${note.noteId}`)).toContain(isHers ? 'Shared' : 'no note');
      if (isHers) note.saidIn.set(where, step);
    },
    searchInDm: (who) => turn(who, who, 'search', searches),
    searchInGroup: (who, where) => enter(who, where) && turn(who, where, 'search', searches),
    join(who, where) {
      enter(who, where);
      platform.join(who.account, where.room);
    },
    leave(who, where) {
      members.get(where).delete(who);
      platform.leave(who.account, where.room);
    },
    async link(who) {
      const other = pick(people.filter((each) => each !== who));
      await link(who, other);
      const circle = new Set([...circles.get(who), ...circles.get(other)]);
      for (const account of circle) circles.set(account, circle);
    },
    async unlink(who) {
      await who.dm.asks('/unlink');
      circles.get(who).delete(who);
      circles.set(who, new Set([who]));
    },
    async erase(who) {
      bot.clock.jump(25 * 3_600_000);
      await who.dm.asks('/memory forget me');
      await who.dm.card('Forget').approve();
      await who.dm.settle();
      for (const secret of secrets.values()) if (circles.get(who).has(secret.author)) secret.isErased = true;
    },
  };
  const usual = ['chat', 'chat', 'note', 'searchInDm', 'searchInDm', 'searchInGroup', 'share', 'leave'];
  for (step = 1; step <= 45; step++) {
    bot.clock.jump(20_000);
    const [act, who, where] = [pick([...Object.keys(acts), ...usual]), pick(people), pick(groups)];
    story.push(`${step} ${who.account.name} ${act} ${where.room.title}`);
    await acts[act](who, where);
  }
  for (const who of people) await acts.searchInDm(who);
  return seen;
}

test.for(Array.from({ length: seeds }, (_, index) => index + 1))(
  'no request holds a word that its audience may not see (story %i)',
  { timeout: 120_000 },
  async (seed) => {
    // A story in which nothing ever left its chat would prove nothing.
    expect((await play(seed)).crossings).toBeGreaterThan(0);
  },
);
