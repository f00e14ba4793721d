// A tool of each risk that records for whom it ran, and ways to put several people in one turn.
import * as z from 'zod';
import type { Feature } from '../../src/feature.ts';
import { frame } from '../../src/session/frame.ts';
import { post } from '../../src/session/inbox.ts';
import { saidBy } from '../../src/session/origin.ts';
import { tool } from '../../src/session/tool.ts';
import type { Member } from '../kit/dialogue.ts';
import { call, openWorld, puppet, until, type World, type WorldOptions } from '../kit/index.ts';

export const risks = ['safe', 'sensitive', 'restricted', 'dangerous', 'owner'] as const;

/** Each run is recorded as `NOTE as NAMES`. */
function probes(runs: string[]) {
  const probe = (name: string, traits) =>
    tool({
      name,
      description: 'Records that it ran.',
      input: z.object({ note: z.string() }),
      run({ note }, { actor }) {
        runs.push(`${note} as ${actor.people.map((person) => person.name).join('+')}`);
        return { result: `did ${note}` };
      },
      ...traits,
    });
  return (): Feature => ({
    name: 'probes',
    tools: [
      ...risks.map((risk) => probe(risk, { risk })),
      probe('undeclared', {}),
      probe('look', { risk: 'safe', readOnly: true }),
      probe('in_person', { risk: 'safe', needsPerson: true }),
      probe('unsandboxed', { caution: () => ({ text: { en: 'No sandbox', zh: '无沙箱' }, alwaysAsk: true }) }),
      probe('broken', { risk: 'safe', riskOf: () => Promise.reject(new Error('no such table')) }),
      probe('slow', { risk: 'safe', run: () => ({ park: 1, blocking: true }), resume: () => ({ result: 'over' }) }),
    ],
  });
}

export const use = (name: string, note = 'it'): string => call(name, { note });
export const delegate = (name: string, task: string): string => call('create_subtask', { name, task });

export async function openProbes(options: WorldOptions = {}) {
  const runs: string[] = [];
  return { ...(await openWorld({ ...options, features: [probes(runs)] })), runs };
}

/** Holds the model's answers back until the returned function is called. */
export function stall({ model }: Pick<World, 'model'>): () => void {
  let release = () => {};
  const held = new Promise<void>((resolve) => {
    release = resolve;
  });
  model.respond((request) => held.then(() => puppet(request)));
  return release;
}

/** One turn of the group in which all of these people take part. The last of them says `text`. */
export async function together(world: World, people: Member[], text: string): Promise<void> {
  const { group, model, owner, bot } = world;
  const release = stall(world);
  const asked = model.requests.length;
  await owner.in(group).says('@bot one moment');
  await until(() => model.requests.length > asked, 'the turn before');
  for (const person of people) await person.in(group).says(`@bot ${person === people.at(-1) ? text : 'me too'}`);
  release();
  await bot.settle();
}

/** Input that no person typed just now, as a timer or a report would bring it, for the only chat there is. */
export async function arrives({ bot }: World, text: string, from: Member, unattended = false): Promise<void> {
  const [{ id }] = await bot.rows("SELECT id FROM sessions WHERE kind = 'chat'");
  const actor = { people: [{ id: from.id, name: from.account.name }], ...(unattended && { unattended }) };
  const joins = unattended ? 'none' : 'same';
  await bot.core.store.commit(
    post(id, { type: 'input', source: 'test', text: frame('message', {}, text), origin: saidBy(from), actor, joins }),
  );
  await bot.settle();
}
