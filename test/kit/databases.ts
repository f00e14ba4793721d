// The tests of one file share a PostgreSQL server, which starts when the first of them asks for it.
import { afterAll, onTestFinished } from 'vitest';
import { PostgresServer } from './postgres.ts';

let opening: Promise<PostgresServer> | undefined;

afterAll(async () => (await opening)?.close());

export function sharedPostgres(): Promise<PostgresServer> {
  opening ??= PostgresServer.open();
  return opening;
}

/** The URL of an empty database that lasts until the test ends. */
export async function freshDatabase(): Promise<string> {
  const server = await sharedPostgres();
  const url = await server.createDatabase();
  onTestFinished(() => server.dropDatabase(url));
  return url;
}
