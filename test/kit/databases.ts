// The tests of one file share a PostgreSQL server, which starts when the first of them asks for it.
import { onTestFinished } from 'vitest';
import { perFile } from './per-file.ts';
import { PostgresServer } from './postgres.ts';

export const sharedPostgres = perFile(() => PostgresServer.open());

/** The URL of an empty database that lasts until the test ends. */
export async function freshDatabase(): Promise<string> {
  const server = await sharedPostgres();
  const url = await server.createDatabase();
  onTestFinished(() => server.dropDatabase(url));
  return url;
}
