// What a process loads, as V8's own coverage records it: ES modules and CommonJS alike.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { lacksPostgres } from '../kit/postgres.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { type FleetOptions, owner } from './fleet.ts';
import { openFleet } from './setup.ts';

const heavy = [
  'bullmq',
  'pg',
  'discord.js',
  'koishi',
  '@ai-sdk',
  '@modelcontextprotocol',
  'quickjs-emscripten',
  'jschardet',
  '@exodus/bytes',
];

async function heavyPackagesOfOneTurn(options: Partial<FleetOptions>): Promise<string[]> {
  const coverage = scratchFolder();
  const fleet = await openFleet({ ...options, env: { NODE_V8_COVERAGE: coverage } });
  const machine = await fleet.run('start', { console: { enabled: true, port: 0 } });
  await fleet.asks(owner, 'hello', 'You said: hello');
  await machine.end('SIGTERM');
  const scripts = readdirSync(coverage).flatMap(
    (file) => JSON.parse(readFileSync(join(coverage, file), 'utf8')).result,
  );
  const has = (name: string) => scripts.some(({ url }) => url.includes(`node_modules/${name}/`));
  expect(has('better-sqlite3') || has('pg'), 'a record of what was loaded').toBe(true);
  return heavy.filter(has);
}

test('a single process on Telegram loads neither pg nor BullMQ, nor the other adapters', async () => {
  expect(await heavyPackagesOfOneTurn({ database: undefined })).toEqual([]);
});

test.skipIf(lacksPostgres)('one with a database loads pg and BullMQ (needs the postgresql package)', async () => {
  expect(await heavyPackagesOfOneTurn({})).toEqual(['bullmq', 'pg']);
});
