// What one process has to keep learning from the others: changes to the config, and which platforms they serve.
import { isDeepStrictEqual } from 'node:util';
import { healthChanged } from '../adapters/platforms.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { sql } from '../store/database.ts';
import { type Change, type Topic, topic } from '../store/store.ts';
import { KeyedMutex } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import {
  type ConfigChanges,
  clusterSchema,
  configChanged,
  readConfigChanges,
  revokeClaim,
  type SharedConfig,
} from './shared-config.ts';

/** A platform counts as served this long after its last report, so that a card raised during a failover waits. */
const presenceMs = 30_000;

const platformsChanged = topic<null>('cluster.platforms', 'shared');

export class Membership {
  readonly #core: Core;
  readonly #config: SharedConfig;
  /** Reads of one thing go in turn, so that an older answer never replaces a newer one. */
  readonly #mutex = new KeyedMutex();
  #changes: ConfigChanges = { owners: [], settings: {} };

  constructor(core: Core, config: SharedConfig) {
    this.#core = core;
    this.#config = config;
  }

  get feature(): Feature {
    const { store, log } = this.#core;
    // A failure is ignored because the next `refresh` repeats the work.
    const on = <Data>(hint: Topic<Data>, work: () => Promise<void>): (() => void) =>
      store.on(hint, () => void work().catch(() => undefined));
    let subscriptions: (() => void)[] = [];
    return {
      name: clusterSchema.name,
      schema: clusterSchema.steps,
      stop() {
        for (const unsubscribe of subscriptions) unsubscribe();
      },
      start: async () => {
        subscriptions = [
          on(configChanged, () => this.#readConfig()),
          // A stored setting that was of no use here may name a provider that the file now has.
          this.#core.config.follow({ apply: () => this.#overlay() }),
          this.#core.config.follow({ apply: () => this.#dropDisplacedClaims().catch(() => undefined) }),
          on(platformsChanged, () => this.#readPlatforms()),
          on(healthChanged, () => this.#publishPlatforms().then(() => store.announce(platformsChanged(null)))),
        ];
        await this.refresh();
        const keys = Object.keys(this.#changes.settings).join(', ');
        if (keys) log.info(`These global settings are stored in the database, and override the config: ${keys}.`);
      },
    };
  }

  async refresh(): Promise<void> {
    await Promise.all([this.#readConfig(), this.#publishPlatforms(), this.#readPlatforms()]);
    await this.#dropDisplacedClaims();
  }

  /** A claim that the file has displaced would otherwise count again once the file named no owner. */
  async #dropDisplacedClaims(): Promise<void> {
    const displaced = this.#changes.owners.filter((id) => !this.#core.config.values.owners.includes(id));
    if (displaced.length > 0) await this.save([...displaced.map(revokeClaim), configChanged(null)]);
  }

  /** Commits a change to the config, which holds in this process by the time that it resolves. */
  async save(changes: Change[]): Promise<void> {
    await this.#core.store.commit(changes);
    await this.#readConfig();
  }

  #readConfig(): Promise<void> {
    return this.#mutex.run('config', async () => {
      const changes = await readConfigChanges(this.#core.store);
      if (isDeepStrictEqual(changes, this.#changes)) return;
      this.#changes = changes;
      this.#overlay();
    });
  }

  #overlay(): void {
    const usable = Object.entries(this.#changes.settings).filter(([key, value]) => this.#canUse(key, value));
    this.#config.overlay({ ...this.#changes, settings: Object.fromEntries(usable) });
    this.#core.settings.readGlobal();
  }

  /** Another process may have a plugin or a provider that this one lacks. */
  #canUse(key: string, value: Json): boolean {
    const { settings, log } = this.#core;
    const setting = settings.declared.find((each) => each.key === key);
    try {
      if (setting) settings.parse(setting, value, { layer: 'global', byOwner: true });
      return setting !== undefined;
    } catch (error) {
      log.warn(`The global ${key} that is stored in the database is ignored by this process: ${messageOf(error)}`);
      return false;
    }
  }

  #publishPlatforms(): Promise<void> {
    return this.#mutex.run('publish', async () => {
      const writes = this.#core.platforms.connections.map(
        ({ adapter, health }) => sql`
          INSERT INTO errand_cluster.platforms VALUES (${adapter.platform}, ${JSON.stringify(health)}, ${Date.now()})
          ON CONFLICT (platform) DO UPDATE SET health = excluded.health, at = excluded.at`,
      );
      if (writes.length > 0) await this.#core.store.database.write(writes);
    });
  }

  #readPlatforms(): Promise<void> {
    const { store, platforms } = this.#core;
    return this.#mutex.run('platforms', async () => {
      const rows = await store.all<{ platform: string; health: string }>(sql`
        SELECT platform, health FROM errand_cluster.platforms WHERE at > ${Date.now() - presenceMs}`);
      platforms.inCluster = new Map(rows.map((row) => [row.platform, JSON.parse(row.health)]));
    });
  }
}
