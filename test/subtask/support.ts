// A world whose subtasks can be held in mid-run, and a stand-in for work that outlasts a turn.

import * as z from 'zod';
import type { Feature } from '../../src/feature.ts';
import { defineAction } from '../../src/session/actions.ts';
import { post } from '../../src/session/inbox.ts';
import { tool } from '../../src/session/tool.ts';
import { dropWork, type StopRequest, startWork } from '../../src/session/work.ts';
import { sql } from '../../src/store/database.ts';
import { call, noCards, openWorld, type World, type WorldOptions } from '../kit/index.ts';
import { type SeenRequest, textOf } from '../standins/model.ts';

export const endChore = (sessionId: string) => [
  sql`DELETE FROM chores WHERE session_id = ${sessionId}`,
  ...dropWork({ id: `chore_${sessionId}`, sessionId }),
];
const onStop = defineAction<StopRequest>('chore.stop');

function props(): Feature {
  const harmless = { description: '', risk: 'safe', readOnly: true, repeatable: true } as const;
  return {
    name: 'props',
    schema: ['CREATE TABLE chores (session_id TEXT REFERENCES sessions ON DELETE CASCADE, kind TEXT, actor TEXT)'],
    tools: [
      tool({
        ...harmless,
        name: 'hold',
        input: z.object({}),
        run: () => ({ park: true }),
        resume: () => ({ result: 'released' }),
      }),
      tool({
        ...harmless,
        name: 'chore',
        input: z.object({ kind: z.string() }),
        run: ({ kind }, { session, actor, now }) => ({
          result: 'begun',
          effects: [
            sql`INSERT INTO chores VALUES (${session.id}, ${kind}, ${JSON.stringify(actor)})`,
            startWork({
              id: `chore_${session.id}`,
              kind,
              sessionId: session.id,
              name: 'chore',
              actor,
              startedAt: now,
              onStop,
            }),
          ],
        }),
      }),
      tool({
        name: 'launch',
        description: '',
        input: z.object({}),
        repeatable: true,
        run: () => ({ result: 'launched' }),
      }),
    ],
    handlers: [onStop.handledBy(({ session }) => endChore(session.id))],
  };
}

export const hold = call('hold');
export const create = (name: string, task = name, more: object = {}) => call('create_subtask', { task, name, ...more });
export const together = (...calls: string[]) => calls.join('\n');

export const withProps = (options: WorldOptions = {}): WorldOptions => ({
  ...options,
  config: { ...noCards, ...options.config },
  features: [props],
});

export function helpersFor(world: World) {
  const { bot, model, owner } = world;
  type Row = { id: string; name: string; status: string; run: number; report: string | null; label: string | null };
  const subtasks = () =>
    bot.rows<Row>(
      'SELECT t.*, w.*, session_id AS parent_id, detail AS label, name FROM subtasks t JOIN errand_work w USING (id) JOIN sessions USING (id) ORDER BY name',
    );
  const named = async (name: string) => {
    const row = (await subtasks()).find((each) => each.name === name);
    if (!row) throw new Error(`There is no subtask named ${name}.`);
    return { ...row, report: JSON.parse(row.report ?? 'null') };
  };
  const idOf = async (name: string) => (await named(name)).id;
  const requestsOf = (name: string) => model.requests.filter(({ system }) => system.includes(`Your name is "${name}"`));
  const chatRequests = () => model.requests.filter(({ system }) => system.startsWith('You are Errand'));
  const releasing = async (id: string) => {
    const session = await bot.core.sessions.get(id);
    const calls = session ? (await bot.core.sessions.stateOf(session)).calls : [];
    return calls.filter(({ name }) => name === 'hold').flatMap((each) => post(id, { type: 'resume', call: each.id }));
  };
  return {
    subtasks,
    named,
    idOf,
    requestsOf,
    chatRequests,
    releasing,
    statuses: async () => Object.fromEntries((await subtasks()).map(({ name, status }) => [name, status])),
    /** Lets these subtasks' `hold` calls return, all in one commit. */
    async release(...names: string[]) {
      await bot.settle();
      const changes = await Promise.all(names.map(async (name) => releasing(await idOf(name))));
      await bot.core.store.commit(changes.flat());
      await bot.settle();
    },
    /** The owner has the model make one call, and this is its result. */
    async use(name: string, input: object = {}) {
      const before = model.requests.length;
      await owner.dm.asks(call(name, input));
      const results = model.requests.slice(before).flatMap((request) => request.results);
      const text = results.find((result) => result.name === name)?.text ?? '';
      return /^\{.*\}$/.test(text) ? JSON.parse(text) : text;
    },
    /** Every report notice in the history of the chat that spoke last. */
    notices: () => noticesIn(chatRequests().at(-1)),
  };
}

export function noticesIn(request: SeenRequest | undefined): string[] {
  const texts = request?.messages.filter(({ role }) => role === 'user').map(textOf) ?? [];
  return texts.flatMap((text) => text.match(/<notice type="subtask" .*?<\/notice>/gs) ?? []);
}

export async function open(options: WorldOptions = {}) {
  const world = await openWorld(withProps(options));
  return { ...world, ...helpersFor(world) };
}
