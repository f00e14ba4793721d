import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { schemasOf } from '../../src/app.ts';
import { runOf } from '../../src/features/workflow/records.ts';
import { newChat } from '../../src/session/records.ts';
import { isPinned, runningWork } from '../../src/session/work.ts';
import { sql } from '../../src/store/database.ts';
import { migrate } from '../../src/store/migrate.ts';
import { openPostgres } from '../../src/store/postgres.ts';
import { openSqlite } from '../../src/store/sqlite.ts';
import { Store } from '../../src/store/store.ts';
import { subtaskOf } from '../../src/subtask/records.ts';
import { freshDatabase } from '../kit/databases.ts';
import { openWorld } from '../kit/index.ts';
import { lacksPostgres } from '../kit/postgres.ts';
import { scratchFolder } from '../kit/scratch.ts';

const released = JSON.parse(readFileSync(join(import.meta.dirname, 'released/0.1.0.json'), 'utf8'));
const person = { id: 'telegram:1', name: 'O"livia 王' };
const actor = { people: [person] };

async function migratesWork(database) {
  onTestFinished(() => database.close());
  const schemas = schemasOf((await openWorld()).bot.core);
  const old = schemas.filter(({ name }) => released[name]);
  await migrate(
    database,
    old.map(({ name, steps }) => ({ name, steps: steps.slice(0, released[name].length) })),
  );
  const store = new Store(database);
  const chat = newChat({ platform: 'telegram', type: 'dm', chat: '1' } as never, 'Olivia', 0);
  const session = (id, kind, parent: string | null = chat.id) => sql`
    INSERT INTO sessions (id, kind, name, parent_id, root_id, depth, address, queue, created_at, updated_at)
    VALUES (${id}, ${kind}, ${`${id} name`}, ${parent}, ${chat.id}, ${parent ? 1 : 0}, ${JSON.stringify(chat.address)}, 'default', 3, 3)`;
  const who = JSON.stringify(actor);
  const job = JSON.stringify({ id: 'job', name: 'make', path: 'nul \0 and half \ud83d', actor });
  const schedule = JSON.stringify({ id: 'timer', kind: 'loop', text: 'half \ud83d', person });
  await store.commit([
    session(chat.id, 'chat', null),
    ...['sub', 'idle'].map((id) => session(id, 'subtask')),
    ...['wf', 'old'].map((id) => session(id, 'workflow')),
    sql`INSERT INTO subtasks (id, parent_id, root_id, task, agent, status, run, asked, actor, started_at, ended_at, polled, label) VALUES
      ('sub', ${chat.id}, ${chat.id}, 'Count', 'general', 'active', 2, 5, ${who}, 1, NULL, 0, 'Counting'),
      ('idle', ${chat.id}, ${chat.id}, 'Rest', 'general', 'completed', 1, 0, ${who}, 1, 9, 0, NULL)`,
    sql`INSERT INTO workflow_runs (id, actor, ended_at, outcome, script, args) VALUES
      ('wf', ${who}, NULL, NULL, '', 'null'), ('old', ${who}, 8, '{"status":"error","reason":"no"}', '', 'null')`,
    sql`INSERT INTO jobs VALUES ('job', ${chat.id}, 2, 99, ${job})`,
    sql`INSERT INTO schedules VALUES ('timer', ${chat.id}, 4, ${schedule})`,
  ]);

  await migrate(database, schemas);
  expect(await runningWork(store, chat)).toMatchObject([
    { id: 'sub', kind: 'subtask', name: 'sub name', actor, run: 2, asked: 5, detail: 'Counting', runsIn: 'sub' },
    { id: 'wf', kind: 'workflow', name: 'wf name', actor, startedAt: 3, onStop: 'workflow.stop' },
    { id: 'job', kind: 'job', name: 'make', actor, startedAt: 2, onStop: 'shell.stop' },
    { id: 'timer', kind: 'timer', actor: { ...actor, unattended: true }, onStop: 'schedule.stop' },
  ]);
  expect(await subtaskOf(store, 'idle')).toMatchObject({ task: 'Rest', status: 'completed', endedAt: 9 });
  expect(await runOf(store, 'old')).toMatchObject({ status: 'error', endedAt: 8, sessionId: chat.id });
  expect(await isPinned(store, chat.id)).toBe(true);
}

test('every kind of work that 0.1.0 stored gets its record, on SQLite', async () => {
  await migratesWork(await openSqlite(scratchFolder()));
});

test.skipIf(lacksPostgres)(
  'every kind of work that 0.1.0 stored gets its record, on PostgreSQL',
  async () => {
    await migratesWork(await openPostgres(await freshDatabase()));
  },
  60_000,
);
