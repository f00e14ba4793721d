// Every change to Errand's state is data: a list of writes and hints that is committed whole, or not at all.
import { pause } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { Conflict, type Database, type Query, StoreUnavailable } from './database.ts';

/** Tells listeners that something was committed. A hint may be lost in a crash, so it never carries the truth. */
export interface Hint {
  topic: string;
  data: unknown;
  shared: boolean;
  mayWait?: boolean;
}

export type Change = Query | Hint;

/** Call it to make a hint, or pass it to `Store.on`. */
export interface Topic<Data> {
  (data: Data): Hint;
  readonly topic: string;
}

/** A shared topic reaches every process that uses the database. One that `mayWait` does so within a moment. */
export function topic<Data>(name: string, reach: 'local' | 'shared', { mayWait = false } = {}): Topic<Data> {
  const shared = reach === 'shared';
  return Object.assign((data: Data): Hint => ({ topic: name, data, shared, mayWait }), { topic: name });
}

interface DropPolicy {
  /** The writes of one owner are left out together. */
  owner: string;
  mayDrop(error: unknown): boolean;
  dropped(error: unknown): void;
}

type Write = Query & { policy?: DropPolicy };

/** Marks a write as optional: if it makes its commit fail, the commit is tried again without it. */
export const dispensable = (query: Query, policy: DropPolicy): Write => ({ ...query, policy });

export class Store {
  readonly database: Database;
  readonly #log?: Log;
  readonly #listeners = new Map<string, Set<(data: never) => void>>();

  constructor(database: Database, log?: Log) {
    this.#log = log;
    this.database = database;
    database.relay?.receive((hint) => this.#emit(JSON.parse(hint)));
  }

  all<Row>(query: Query): Promise<Row[]> {
    return this.database.all(query);
  }

  async get<Row>(query: Query): Promise<Row | undefined> {
    return (await this.database.all<Row>(query))[0];
  }

  /** Like `all`, with each column named in camel case and each NULL left out. */
  async records<Item>(query: Query): Promise<Item[]> {
    const field = (column: string): string => column.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
    return (await this.database.all<object>(query)).map((row) => {
      const present = Object.entries(row).filter(([, value]) => value !== null);
      return Object.fromEntries(present.map(([column, value]) => [field(column), value])) as Item;
    });
  }

  async commit(changes: readonly Change[]): Promise<void> {
    const writes = changes.filter((change) => 'strings' in change);
    if (writes.length > 0)
      await this.database.write(writes).catch((error) => this.#retryWithoutDispensable(writes, error));
    for (const change of changes) if ('topic' in change) this.announce(change);
  }

  announce(hint: Hint): void {
    this.#emit(hint);
    if (hint.shared) this.database.relay?.send(JSON.stringify(hint), hint.mayWait);
  }

  /** Returns the function that stops listening. A listener that fails is logged, and harms no other. */
  on<Data>({ topic }: Topic<Data>, listener: (data: Data) => void): () => void {
    const listeners = this.#listeners.get(topic) ?? new Set();
    this.#listeners.set(topic, listeners.add(listener));
    return () => listeners.delete(listener);
  }

  #emit({ topic, data }: Hint): void {
    const report = (error: unknown): void =>
      this.#log?.error(`A listener to ${topic} failed: ${messageOf(error)}`, { error });
    for (const listener of this.#listeners.get(topic) ?? []) {
      try {
        const outcome: unknown = listener(data as never);
        if (outcome instanceof Promise) outcome.catch(report);
      } catch (error) {
        report(error);
      }
    }
  }

  /** Tries without each owner's dispensable writes, and then without any. */
  async #retryWithoutDispensable(writes: readonly Write[], error: unknown): Promise<void> {
    if (error instanceof StoreUnavailable) throw error;
    const marked = writes.filter(({ guard }) => guard || !(error instanceof Conflict));
    const suspects = [...new Set(marked.flatMap(({ policy }) => policy ?? []))].filter((policy) =>
      policy.mayDrop(error),
    );
    const owners = [...new Set(suspects.map(({ owner }) => owner))];
    let failure = error;
    for (const leftOut of [...owners.map((one) => [one]), ...(owners.length > 1 ? [owners] : [])]) {
      try {
        await this.database.write(writes.filter(({ policy }) => !policy || !leftOut.includes(policy.owner)));
        for (const policy of suspects) if (leftOut.includes(policy.owner)) policy.dropped(error);
        return;
      } catch (again) {
        if (again instanceof StoreUnavailable) throw again;
        failure = again;
      }
    }
    throw failure;
  }
}

const outageRetryMs = 1000;

/** Retries until a full disk or a lost database is back. Use it for changes that would be costly to compute again. */
export async function commitPatiently(store: Store, changes: readonly Change[], signal: AbortSignal): Promise<void> {
  for (;;) {
    try {
      return await store.commit(changes);
    } catch (error) {
      if (!(error instanceof StoreUnavailable) || signal.aborted) throw error;
      await pause(outageRetryMs, signal);
    }
  }
}

const maxConflicts = 5;

/** Commits what `decide` gives. If someone else got there first, it decides again. */
export async function commitDecision<Decision extends { changes: readonly Change[] }>(
  store: Store,
  decide: () => Promise<Decision>,
  retries = maxConflicts,
): Promise<Decision> {
  const decision = await decide();
  try {
    await store.commit(decision.changes);
    return decision;
  } catch (error) {
    if (error instanceof Conflict && retries > 0) return commitDecision(store, decide, retries - 1);
    throw error;
  }
}
