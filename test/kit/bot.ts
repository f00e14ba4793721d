// Errand in the test's own process, with a clock that can jump and a store that can die at any commit.

import { setTimeout as sleep } from 'node:timers/promises';
import type { Adapter } from '../../src/adapters/adapter.ts';
import { loadAdapter } from '../../src/adapters/load.ts';
import { type App, type AppOptions, startApp } from '../../src/app.ts';
import { addressKey } from '../../src/chat.ts';
import { loadConfig } from '../../src/config/load.ts';
import type { Core } from '../../src/core.ts';
import { openDeployment } from '../../src/deployment/open.ts';
import { demoProvider } from '../../src/features/demo/provider.ts';
import { createModels } from '../../src/model/models.ts';
import { isPinned } from '../../src/session/work.ts';
import { type Database, sql } from '../../src/store/database.ts';
import { createLog } from '../../src/util/logger.ts';
import { TestClock } from './clock.ts';
import { until } from './until.ts';

export interface CrashPoint {
  commit: number;
  when: 'before' | 'after';
}

/** What a dialogue needs from the bot, wherever it runs. */
export interface Bot {
  readonly logs: string[];
  /** The ids of messages that a crash made the bot send a second time, which the platforms' rules allow. */
  readonly superseded: Set<string>;
  start(): Promise<void>;
  stop(): Promise<void>;
  crashAndRestart(): Promise<void>;
  /** Resolves once the message with this id has been stored or ignored. */
  received(messageId: string): Promise<void>;
  /** Resolves once nothing is waiting to be sent. */
  delivered(): Promise<void>;
  /** Resolves once nothing is running or waiting to be sent. */
  settle(): Promise<void>;
}

/** One run of the process. Once it is dead, whatever it was doing never goes on. */
interface Life {
  dead: AbortController;
  database: Database;
  sending: Set<Promise<unknown>>;
  app?: App;
}

const never = new Promise<never>(() => {});

export class LocalBot implements Bot {
  readonly clock = new TestClock();
  readonly logs: string[] = [];
  readonly superseded = new Set<string>();
  readonly faults: string[] = [];
  commits = 0;
  crashes = 0;
  crashAt?: CrashPoint;
  /** While set, every write fails with it. */
  storeError?: Error;
  readonly #configFile: string;
  readonly #features: AppOptions['features'];
  readonly #received = new Set<string>();
  readonly #sent = new Map<string, string>();
  #receiving = 0;
  #life?: Life;
  #ready: Promise<void> = Promise.resolve();

  constructor(configFile: string, features?: AppOptions['features']) {
    this.#configFile = configFile;
    this.#features = features;
  }

  /** That of the current life. In a crash test, read the store through `rows`. */
  get core(): Core {
    if (!this.#life?.app) throw new Error('The bot is not running.');
    return this.#life.app.core;
  }

  async start(): Promise<void> {
    const config = await loadConfig({ file: this.#configFile, env: {} });
    const log = createLog({
      level: 'info',
      mask: (text) => text,
      write: (line) => life.dead.signal.aborted || this.logs.push(line),
    });
    const deployment = await openDeployment(config, log);
    // Spares each crash the wait for its locks to run out.
    if (deployment.database.relay && this.crashes > 0)
      await deployment.database.define('TRUNCATE bullmq.job, bullmq.dedup, bullmq.dedup_next CASCADE', []);
    const life: Life = { dead: new AbortController(), database: deployment.database, sending: new Set() };
    this.#life = life;
    const starting = startApp({
      config,
      log,
      // Work that overlaps the fatal commit runs on for a moment, and must leave no timer behind.
      clock: {
        now: () => this.clock.now(),
        at: (time, callback) => (life.dead.signal.aborted ? () => {} : this.clock.at(time, callback)),
      },
      features: this.#features,
      models: createModels({
        get providers() {
          return config.values.providers;
        },
        demo: demoProvider,
        log,
        retryDelaysMs: [5, 5],
      }),
      deployment: { ...deployment, database: this.#mortal(life) },
      loadAdapter: async (name) =>
        (await loadAdapter(name, config, log)).map((adapter) => this.#watched(life, adapter)),
    });
    life.app = await Promise.race([
      starting,
      new Promise<undefined>((end) => life.dead.signal.addEventListener('abort', () => end(undefined))),
    ]);
  }

  async stop(): Promise<void> {
    this.crashAt = undefined;
    await this.#ready;
    await this.#life?.app?.stop();
    this.#life = undefined;
  }

  async restart(): Promise<void> {
    await this.stop();
    await this.start();
  }

  async crash(): Promise<void> {
    const life = this.#life;
    if (!life) return;
    this.crashes++;
    this.#life = undefined;
    this.#receiving = 0;
    life.dead.abort();
    this.clock.cancelAll();
    // What dies with a real process: child processes, workers and listening sockets.
    const stopping = life.app?.core.features.map(async (feature) => feature.stop?.()) ?? [];
    await Promise.allSettled([...life.sending, Promise.race([Promise.allSettled(stopping), sleep(200)])]);
    await life.database.close();
  }

  crashAndRestart(): Promise<void> {
    this.#ready = this.crash().then(() => this.start());
    return this.#ready;
  }

  async received(messageId: string): Promise<void> {
    await until(() => this.#received.has(messageId), `the bot to receive message ${messageId}`);
  }

  async delivered(): Promise<void> {
    await until(() => this.#hasSentAll(), 'the outbox to empty');
  }

  async settle(): Promise<void> {
    let quietAt = -1;
    await until(
      async () => {
        const wasQuiet = quietAt === this.commits;
        quietAt = (await this.#isQuiet()) ? this.commits : -1;
        return wasQuiet && quietAt === this.commits;
      },
      () => `the bot to settle. Its log:\n${this.logs.join('\n')}`,
    );
  }

  /** Lets what is under way finish, moves the clock, and lets what that sets off finish. */
  async advance(ms: number): Promise<void> {
    await this.settle();
    this.clock.jump(ms);
    await this.settle();
  }

  async rows<Row = Record<string, unknown>>(query: string): Promise<Row[]> {
    const life = await until(() => this.#life?.app && this.#life, 'the bot to be running');
    return life.database.all<Row>({ strings: [query], params: [] });
  }

  async #isQuiet(): Promise<boolean> {
    const isStored = (await this.#hasSentAll()) && !(await this.#hasQueuedSessions()) && !(await this.#isTakingIn());
    return isStored && this.#life?.app?.running === 0 && this.#receiving === 0;
  }

  async #isTakingIn(): Promise<boolean> {
    const waiting = this.#life?.database.all(sql`SELECT id FROM errand_downloads UNION SELECT id FROM errand_backlog`);
    return (await waiting?.catch(() => undefined))?.length !== 0;
  }

  /** On PostgreSQL a woken session is in no process's hands until its job is taken. */
  async #hasQueuedSessions(): Promise<boolean> {
    const life = this.#life;
    if (!life?.database.relay) return false;
    const jobs = await life.database.all<{ name: string }>(sql`SELECT name FROM bullmq.job`).catch(() => undefined);
    const pinned = await Promise.all((jobs ?? []).map(({ name }) => isPinned(life.database, name).catch(() => false)));
    return !jobs || pinned.includes(false);
  }

  async #hasSentAll(): Promise<boolean> {
    const life = this.#life;
    if (!life?.app) return false;
    const served = life.app.core.platforms.connections.map(({ adapter }) => adapter.platform);
    const unsent = await life.database
      .all<{ platform: string }>(sql`SELECT platform FROM outbox
        WHERE error IS NULL AND (urgent = 1 OR chat_key NOT IN (SELECT chat_key FROM holds))`)
      .catch(() => undefined);
    return unsent !== undefined && !unsent.some(({ platform }) => served.includes(platform));
  }

  #mortal({ database, dead }: Life): Database {
    const whileAlive = async <T>(act: () => Promise<T>): Promise<T> => {
      if (dead.signal.aborted) return never;
      const acting = act();
      await acting.catch(() => {});
      return dead.signal.aborted ? never : acting;
    };
    const dieAt = (commit: number, when: CrashPoint['when']) => {
      if (this.crashAt?.commit === commit && this.crashAt.when === when) void this.crashAndRestart();
    };
    return {
      ...database,
      all: (query) => whileAlive(() => database.all(query)),
      write: (writes) =>
        whileAlive(async () => {
          if (this.storeError) throw this.storeError;
          const commit = ++this.commits;
          dieAt(commit, 'before');
          if (dead.signal.aborted) return;
          await database.write(writes);
          dieAt(commit, 'after');
        }),
    };
  }

  #watched({ dead, sending }: Life, adapter: Adapter): Adapter {
    const repeatedIn = new Set<string>();
    const whileAlive = <T>(act: () => Promise<T>): Promise<T> => {
      if (dead.signal.aborted) return never;
      const acting = act();
      sending.add(acting);
      return acting.finally(() => sending.delete(acting));
    };
    const overrides: Partial<Adapter> = {
      run: (host, signal) => {
        const emit: typeof host.emit = async (event) => {
          if (dead.signal.aborted) return never;
          this.#receiving++;
          const answer = await host.emit(event).finally(() => dead.signal.aborted || this.#receiving--);
          if (event.type === 'inbound:message' && event.id) this.#received.add(event.id);
          return answer;
        };
        return adapter.run({ ...host, emit }, AbortSignal.any([signal, dead.signal]));
      },
      send: (address, piece, nonce) =>
        whileAlive(async () => {
          const id = await adapter.send(address, piece, nonce);
          const earlier = this.#sent.get(nonce);
          this.#sent.set(nonce, id);
          if (earlier && earlier !== id) {
            const chat = addressKey(address);
            if (this.crashes === 0 || repeatedIn.has(chat)) this.faults.push(`A message to ${chat} was sent twice.`);
            repeatedIn.add(chat);
            this.superseded.add(earlier);
          }
          return id;
        }),
    };
    return Object.assign(Object.create(adapter), overrides);
  }
}
