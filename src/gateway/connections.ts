// Keeps the platforms that this process serves in step with the config.
import { isDeepStrictEqual } from 'node:util';
import type { Adapter } from '../adapters/adapter.ts';
import { isLocal } from '../chat.ts';
import { type AdapterName, adapterNames } from '../config/adapters.ts';
import type { Core } from '../core.ts';
import { KeyedMutex, waitAtMost } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import { proxyEnvironment } from '../util/proxies.ts';
import { Gateway } from './gateway.ts';

export interface ConnectionOptions {
  /** Makes the adapters of one section of the config, as it now stands. */
  load(name: AdapterName): Promise<Adapter[]>;
  /** Runs `work` while this process is the one that may serve the platform. */
  hold(platform: string, work: (signal: AbortSignal) => Promise<void>, signal: AbortSignal): Promise<void>;
}

interface Served {
  platforms: string[];
  close(): Promise<unknown>;
}

/** A platform that is slow to close or to load goes on changing in the background, and holds up no later edit. */
const patienceMs = 4000;

export class Connections {
  readonly #core: Core;
  readonly #options: ConnectionOptions;
  readonly #gateway: Gateway;
  readonly #sections = new Map<AdapterName, Served & { madeFrom: unknown }>();
  readonly #changes = new KeyedMutex();
  #windows?: Served;
  #unfollow?: () => void;
  #isStopped = false;

  constructor(core: Core, options: ConnectionOptions) {
    this.#core = core;
    this.#options = options;
    this.#gateway = new Gateway(core);
  }

  /** `windows` are the adapters that the config does not describe, such as the terminal's. */
  async start(windows: readonly Adapter[]): Promise<void> {
    this.#windows = this.#serve(windows);
    this.#unfollow = this.#core.config.follow({
      apply: ({ retry }) => {
        this.#gateway.followOwners();
        return waitAtMost(patienceMs, this.#updateAll(retry));
      },
    });
    await this.#updateAll(false);
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    this.#unfollow?.();
    const closing = adapterNames.map((name) => this.#changes.run(name, async () => this.#sections.get(name)?.close()));
    await Promise.all([this.#windows?.close(), ...closing]);
  }

  #updateAll(retry: boolean): Promise<unknown> {
    return Promise.all(adapterNames.map((name) => this.#changes.run(name, () => this.#update(name, retry))));
  }

  async #update(name: AdapterName, retry: boolean): Promise<void> {
    const { config, platforms } = this.#core;
    const madeFrom = [config.values.adapters[name], proxyEnvironment()];
    const old = this.#sections.get(name);
    const isCurrent = old && isDeepStrictEqual(old.madeFrom, madeFrom) && !(retry && this.#hasFailed(old));
    if (isCurrent || this.#isStopped) return;
    const endPause = platforms.pause(old?.platforms ?? []);
    try {
      await old?.close();
      const adapters = await this.#options.load(name);
      this.#sections.set(name, { ...this.#serve(this.#isStopped ? [] : adapters), madeFrom });
    } finally {
      endPause();
    }
  }

  #hasFailed({ platforms }: Served): boolean {
    const down = this.#core.platforms.connections.filter(({ health }) => health.state === 'down');
    return platforms.length === 0 || down.some(({ adapter }) => platforms.includes(adapter.platform));
  }

  #serve(adapters: readonly Adapter[]): Served {
    const closing = new AbortController();
    const serving = adapters.map(async (adapter) => {
      const { platform } = adapter;
      const serve = (signal: AbortSignal): Promise<void> => this.#gateway.serve(adapter, signal);
      try {
        await (isLocal(platform) ? serve(closing.signal) : this.#options.hold(platform, serve, closing.signal));
      } catch (error) {
        this.#core.log.error(`${platform} has stopped: ${messageOf(error)}`, { error });
      }
    });
    return {
      platforms: adapters.map(({ platform }) => platform),
      close() {
        closing.abort();
        return Promise.all(serving);
      },
    };
  }
}
