import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { checkCluster } from '../../src/deployment/checks.ts';
import { sharedPostgres } from '../kit/databases.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import type { Machine } from './fleet.ts';
import { openFleet } from './setup.ts';

async function problemsOf({ configFile }: Machine): Promise<string> {
  const config = await loadConfig({ file: configFile, env: {} });
  return (await checkCluster(config, config.values.database ?? '')).join('\n');
}

test('a worker needs a database, and a queue needs a plain name', async () => {
  const fleet = await openFleet({ database: undefined });
  await expect(fleet.run('worker')).rejects.toThrow(/has no "database".*errand start/);
  await expect(fleet.run('worker --queue a:b')).rejects.toThrow(/"a:b" cannot name a queue/);
});

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test('a wrong URL is named with its cure, and without its password', async () => {
    const server = await sharedPostgres();
    const fleet = await openFleet();
    const at = `127.0.0.1:${server.port}`;
    const problemWith = async (database: string) => problemsOf(await fleet.add('start', { database }));
    expect(await problemWith(`postgres://errand@${at}/absent`)).toMatch(/"absent" does not exist.*createdb/);
    expect(await problemWith(`postgres://stranger@${at}/postgres`)).toMatch(/"stranger".*user and the password/);
    expect(await problemWith(`postgres://errand:sword#fish@${at}/postgres`)).toMatch(/percent-encoded/);

    await server.crash();
    const database = `postgres://errand:swordfish@${at}/postgres`;
    await expect(fleet.run('start', { database })).rejects.toThrow(/errand.yaml.*database.*host and the port/);
    await server.start();
    expect(fleet.log).not.toContain('swordfish');
  });

  test('an unshared data folder, a queue that nobody serves and a newer schema are named', async () => {
    const fleet = await openFleet({ settings: { 'subtask.queue': 'gpu' } });
    const first = await fleet.add('worker --queue default,gpu');
    expect(await problemsOf(first)).toMatch(/Nobody serves the queue "gpu".*errand worker --queue gpu/);
    expect(existsSync(join(fleet.dir, 'data'))).toBe(false);
    await first.start();
    expect(await problemsOf(first)).toBe('');

    const stray = await fleet.add('worker', { dataDir: join(fleet.dir, 'elsewhere') });
    await expect(stray.start()).rejects.toThrow(/dataDir.*Mount the same volume/);
    expect(await problemsOf(stray)).toMatch(/Mount the same volume/);

    await fleet.rows("UPDATE formats SET version = 99 WHERE name = 'journal'");
    await expect(fleet.run('worker')).rejects.toThrow(/written by a newer Errand/);
  });
});
