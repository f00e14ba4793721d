// Lists the platforms that are being served. The gateway adds each connection, and everyone else only reads.
import { topic } from '../store/store.ts';
import type { Adapter, Health } from './adapter.ts';

export interface Connection {
  readonly adapter: Adapter;
  /** `sweep` sends whatever was queued without a hint reaching this process. */
  readonly sender: { sweep(): Promise<void> };
  health: Health;
  /** What `/claim` takes, while the platform has no owner. */
  claimCode?(): string | undefined;
}

export const healthChanged = topic<{ platform: string; health: Health }>('platform.health', 'local');

export class Platforms {
  /** When several processes share the work, this holds each platform that any of them serves. */
  inCluster: ReadonlyMap<string, Health> = new Map();
  readonly #connections = new Map<string, Connection>();
  readonly #paused = new Set<string>();

  get connections(): Connection[] {
    return [...this.#connections.values()];
  }

  /** Whether a message queued for that platform will be sent, by this process or another. */
  has(platform: string): boolean {
    return this.#connections.has(platform) || this.#paused.has(platform) || this.inCluster.has(platform);
  }

  /** Returns the adapter, if this process holds that platform's connection. */
  adapter(platform: string): Adapter | undefined {
    return this.#connections.get(platform)?.adapter;
  }

  /** Counts these as served while their connections are replaced, so that their cards wait. Gives what ends that. */
  pause(platforms: readonly string[]): () => void {
    for (const platform of platforms) this.#paused.add(platform);
    return () => {
      for (const platform of platforms) this.#paused.delete(platform);
    };
  }

  /** Returns the function that removes the connection again. */
  add(connection: Connection): () => void {
    const { platform } = connection.adapter;
    this.#connections.set(platform, connection);
    return () => void this.#connections.delete(platform);
  }
}
