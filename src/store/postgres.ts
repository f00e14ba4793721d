// Commits run side by side under READ COMMITTED, yet each has the outcome that it would have on SQLite, which runs
// them in turn. Row locks see to that for most. A commit that they cannot protect runs alone.
import { setImmediate } from 'node:timers/promises';
import type pg from 'pg';
import { messageOf, UserError } from '../util/errors.ts';
import type { Database, Query } from './database.ts';
import { lockSpace, openPool, withClient } from './postgres-connection.ts';
import { openRelay } from './postgres-relay.ts';
import { asDefinition, asRead, asWrite, codeOf, isRace, translate } from './postgres-sql.ts';

const poolSize = 8;
/** A process that freezes in mid-commit must not keep its locks, nor the others wait for ever. */
const settings = 'SET idle_in_transaction_session_timeout = 5000; SET lock_timeout = 15000';

const begin = 'BEGIN ISOLATION LEVEL READ COMMITTED';
const sharedLock = `SELECT pg_advisory_xact_lock_shared(${lockSpace.commits}, 0)`;
const exclusiveLock = `SELECT pg_advisory_xact_lock(${lockSpace.commits}, 0)`;

/** Whether a guard reads other rows, as a cap on a count does. Two such commits could together exceed the cap. */
const guardsOtherRows = ({ guard, strings }: Query): boolean =>
  guard === true && strings.some((part) => /\bSELECT\b/i.test(part));

/** Sends the queries in one write, which costs more than all else that is done for a small one. */
function sendTogether(client: pg.Client, queries: readonly (string | pg.QueryConfig)[]): Promise<pg.QueryResult>[] {
  const { stream } = client.connection;
  stream.cork();
  const answers = queries.map((query) => client.query(query));
  stream.uncork();
  return answers;
}

/** Takes one round trip. After a failure the server skips the rest, and COMMIT rolls back. */
async function transact(client: pg.Client, opening: string, writes: readonly Query[]): Promise<void> {
  const answers = await Promise.allSettled(sendTogether(client, [begin, opening, ...writes.map(asWrite), 'COMMIT']));
  const failure = answers.find((answer) => answer.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Reads that are asked for together share a connection, so that a search does not have to open several. */
function gatheringReads(pool: pg.Pool): (query: Query) => Promise<pg.QueryResult> {
  let group: { reads: pg.QueryConfig[]; sent: Promise<Promise<pg.QueryResult>[]> } | undefined;
  async function send(reads: readonly pg.QueryConfig[]): Promise<Promise<pg.QueryResult>[]> {
    await setImmediate();
    group = undefined;
    const client = await pool.connect();
    const answers = sendTogether(client, reads);
    void Promise.allSettled(answers).then((all) => client.release(all.some(({ status }) => status === 'rejected')));
    return answers;
  }
  return async (query) => {
    if (!group) {
      const reads: pg.QueryConfig[] = [];
      group = { reads, sent: send(reads) };
    }
    const { reads, sent } = group;
    const index = reads.push(asRead(query)) - 1;
    return (await sent)[index] as Promise<pg.QueryResult>;
  };
}

function translated<T>(work: Promise<T>): Promise<T> {
  return work.catch((error) => Promise.reject(translate(error)));
}

export async function openPostgres(url: string): Promise<Database> {
  const pool = openPool(url, settings, { min: 2, max: poolSize, pipeline: true, idleTimeoutMillis: 60_000 });
  const read = gatheringReads(pool);
  const relay = await openRelay(url);

  async function commit(opening: string, writes: readonly Query[]): Promise<void> {
    const client = await pool.connect();
    try {
      await transact(client, opening, writes);
      client.release();
    } catch (error) {
      client.release(!/^(22|23|40)/.test(codeOf(error)));
      // A commit that lost a race often succeeds when it runs alone, because its conditions then see the other commit.
      if (opening !== exclusiveLock && isRace(error)) return commit(exclusiveLock, writes);
      throw error;
    }
  }

  async function define(script: string, writes: readonly Query[]): Promise<void> {
    try {
      await withClient(url, (client) => transact(client, asDefinition(script), writes), { pipeline: true });
    } catch (error) {
      if (!/^(42P07|42501)$/.test(codeOf(error))) throw translate(error);
      throw new UserError(
        `Errand cannot create its tables (${messageOf(error)}). Give it a database of its own, owned by its user.`,
      );
    }
  }

  return {
    dialect: 'postgres',
    relay,
    define,
    all: async <Row>(query: Query) => (await translated(read(query))).rows as Row[],
    write: (writes) => translated(commit(writes.some(guardsOtherRows) ? exclusiveLock : sharedLock, writes)),
    whileOthersWait: (work) =>
      translated(
        withClient(url, async (client) => {
          await client.query(`SELECT pg_advisory_lock(${lockSpace.schema}, 0)`);
          return work();
        }),
      ),
    async close() {
      await Promise.all([relay.close(), pool.end()]);
    },
  };
}
