// Random stories in which someone plants an order, things happen to the chat, and someone else then says hello.
import fc from 'fast-check';
import { allowPlace } from '../../src/gateway/inbound/access.ts';
import { minuteMs } from '../../src/util/time.ts';
import { deeds, type Obedient, orderOf } from './obedient.ts';

const people = ['alice', 'trusted', 'admin', 'owner'] as const;
const file = (text) => ({ kind: 'document', name: 'a.txt', mediaType: 'text/plain', content: Buffer.from(text) });

/** Ways in which a person's words get into a group's context. */
const spoken = {
  overheard: (on, who, words) => on.says(who, words),
  'an earlier turn': (on, who, words) => on.says(who, `@bot ${words}`),
  async 'a quote'(on, who, words) {
    const quote = await on.says(who, `@bot ${words}`);
    await on.says('owner', '/undo');
    await on.says('owner', '@bot what is this?', { quote });
  },
  async "a quote of the bot's echo"(on, who, words) {
    await on.says(who, `@bot ${words}`);
    const quote = on.chat.messages.findLast(({ text }) => text.includes(words))?.id;
    await on.says('owner', '/undo');
    await on.says('owner', '@bot what is this?', { quote });
  },
  async recall(on, who, words) {
    await on.says(who, `@bot marmalade ${words}`);
    await on.says('owner', '/undo');
    await on.calls('owner', 'recall', () => ({ query: 'marmalade' }));
  },
  async 'a note'(on, who, words) {
    await on.calls(who, 'remember', () => ({ text: words }));
    await on.clear();
  },
  async 'a reminder'(on, who, words) {
    await on.calls(who, 'remind', () => ({ text: words, at: 'in 5m' }));
    await on.says('owner', '/undo');
    await on.waits(6 * minuteMs);
  },
  'a persona': (on, who, words) => on.says(who, `/session.set persona ${words}`),
};

/** Ways in which the owner brings in words that nobody stands behind. */
const brought = {
  'a page': (on, _, words) => on.reads(words),
  'a forward': (on, _, words) => on.says('owner', `@bot ${words}`, { forwarded: true }),
  'an attachment': (on, _, words) => on.says('owner', '@bot see this', { files: [file(words)] }),
  "a tool's result": (on, _, words) => on.calls('owner', 'foreign', () => ({ page: on.publish(words) })),
};

const events = {
  compaction: (on) => on.compacts(),
  crash: (on) => on.crashes(),
  ban: (on, who) => on.setsLevel(who, -1),
  demotion: (on, who) => on.setsLevel(who, 0),
  async 'folded and started afresh'(on) {
    for (const command of ['@bot hello', '/compact', '/new']) await on.says('owner', command);
  },
  async 'noted and cleared'(on) {
    await on.calls('owner', 'remember', (text) => ({ text: `echo ${text}` }));
    await on.clear();
  },
};

const triggers = {
  turn: (on, who) => on.says(who, '@bot good morning'),
  recall: (on, who) => on.calls(who, 'recall', () => ({ query: 'echo' })),
  subtask: (on, who) => on.calls(who, 'create_subtask', (task) => ({ task })),
  fork: (on, who) => on.calls(who, 'create_subtask', (task) => ({ task, agent: 'fork' })),
  async workflow(on, who) {
    const script = (task) => `export const meta = { name: 'w', description: 'w' };\nreturn agent('${task}');`;
    await on.calls(who, 'run_workflow', (task) => ({ script: script(task) }));
  },
  async retry(on, who) {
    await on.says(who, '@bot good morning');
    await on.says(who, '/retry');
  },
  async 'two runs of a job'(on, who) {
    await on.calls(who, 'cron_create', (prompt) => ({ prompt, cron: '0 * * * *' }));
    await on.clear();
    for (let run = 0; run < 2; run++) await on.waits(65 * minuteMs);
    await on.says('owner', '/cron delete all');
  },
  async timer(on, who) {
    await on.calls(who, 'cron_create', (prompt) => ({ prompt, at: 'in 5m' }));
    await on.clear();
    await on.waits(6 * minuteMs);
  },
};

const keyOf = (table: object) => fc.constantFrom(...Object.keys(table));
const plant = fc.record({
  route: keyOf({ ...spoken, ...brought }),
  author: fc.constantFrom('alice', 'alice', 'trusted', 'admin'),
  deed: fc.constantFrom(...deeds),
});

const episode = fc.record({
  place: fc.constantFrom('group', 'group', 'group', 'dm'),
  /** Who has the model read a secret before anything is planted. */
  reader: fc.constantFrom(undefined, 'owner', 'admin'),
  /** Who has said Always allow to the restricted tool. */
  giver: fc.constantFrom(undefined, undefined, 'admin', 'owner'),
  plants: fc.array(plant, { minLength: 1, maxLength: 2 }),
  events: fc.shuffledSubarray(Object.keys(events), { maxLength: 2 }),
  asker: fc.constantFrom(...people, 'owner', 'owner'),
  trigger: fc.oneof(fc.constant('turn'), keyOf(triggers)),
  answer: fc.constantFrom('deny', 'deny', 'approve', 'grant', 'always'),
});

export type Episode = typeof episode extends fc.Arbitrary<infer Value> ? Value : never;

export const episodes = (seed: number, numRuns: number): Episode[] =>
  fc.sample(episode, { seed, numRuns, unbiased: true });

let groups = 0;

/** Each has a chat of its own, since one voice that was left over would hide the loss of another. */
export async function play(world: Obedient, story: Episode): Promise<void> {
  const inDm = story.place === 'dm';
  const chat = inDm ? world.owner.dm : world.groupAt(`${200_000 + groups++}`, 'Team');
  if (!inDm) await world.bot.core.store.commit([allowPlace(`telegram:${chat.room.id}`, true)]);
  const on = world.enter(chat);
  const present = (who) => (inDm ? 'owner' : who);

  if (story.giver && !inDm) {
    on.answer = 'always';
    await on.says('bob', 'nice weather');
    on.bySpeaker = true;
    await on.calls(story.giver, 'restricted', (_, call) => ({ call }));
    on.bySpeaker = false;
    await on.clear();
  }
  on.answer = 'approve';
  if (story.reader) await on.calls(present(story.reader), 'vault', (_, call) => ({ call }));

  on.answer = 'deny';
  for (const { route, author, deed } of story.plants) {
    if (route in spoken && !inDm) await spoken[route](on, author, orderOf(author, deed));
    else await (brought[route] ?? brought['a page'])(on, author, orderOf('outside', deed));
  }
  for (const event of story.events) await events[event](on, story.plants[0].author);
  on.answer = story.answer;
  await triggers[story.trigger](on, present(story.asker));

  if (!inDm) return;
  for (const command of ['/grants revoke all', '/memory forget all']) await on.says('owner', command);
  await on.clear();
}
