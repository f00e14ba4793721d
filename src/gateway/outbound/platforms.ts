import type { Adapter, AdapterHost, Health } from '../../adapters/adapter.ts';
import { isLocal } from '../../chat.ts';
import { topic } from '../../store/store.ts';
import { untilAborted } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { OutboxSender, type Services } from './sender.ts';

export interface Connection {
  readonly adapter: Adapter;
  readonly sender: OutboxSender;
  health: Health;
}

export const healthChanged = topic<{ platform: string; health: Health }>('platform.health', 'local');

export type Host = Omit<AdapterHost, 'reportHealth' | 'log'>;

export class Platforms {
  /** Where several processes share the work: each platform that any of them serves. */
  inCluster: ReadonlyMap<string, Health> = new Map();
  readonly #services: Services;
  readonly #connections = new Map<string, Connection>();

  constructor(services: Services) {
    this.#services = services;
  }

  get connections(): Connection[] {
    return [...this.#connections.values()];
  }

  /** Whether a message queued for that platform will be sent, by this process or another. */
  has(platform: string): boolean {
    return this.#connections.has(platform) || this.inCluster.has(platform);
  }

  /** The adapter, if this process holds that platform's connection. */
  adapter(platform: string): Adapter | undefined {
    return this.#connections.get(platform)?.adapter;
  }

  /** Receives and delivers until `signal` aborts. One platform's trouble never reaches another. */
  async serve(adapter: Adapter, gateway: Host, signal: AbortSignal): Promise<void> {
    const reportHealth = (health: Health): void => this.#report(connection, health);
    const host = { ...gateway, log: this.#services.log, reportHealth };
    const sender: OutboxSender = new OutboxSender(
      this.#services,
      adapter,
      host,
      () => connection.health.state === 'up',
    );
    const connection: Connection = { adapter, sender, health: { state: 'connecting' } };
    this.#connections.set(adapter.platform, connection);

    // The connection outlasts the sender, which may still be waiting for a receipt.
    const disconnect = new AbortController();
    const running = adapter
      .run(host, disconnect.signal)
      .catch((error) => reportHealth({ state: 'down', detail: messageOf(error) }));
    try {
      await sender.start();
      await untilAborted(signal);
    } finally {
      await sender.stop();
      disconnect.abort();
      await running;
      this.#connections.delete(adapter.platform);
    }
  }

  #report(connection: Connection, reported: Health): void {
    const { log, store, mask } = this.#services;
    const health = { ...reported, detail: reported.detail && mask(reported.detail) };
    if (health.state === connection.health.state && health.detail === connection.health.detail) return;
    connection.health = health;
    const { platform } = connection.adapter;
    const detail = health.detail ? ` ${health.detail}` : '';
    if (health.state === 'down') log.error(`${platform} is down.${detail}`);
    else if (health.state === 'up' && !isLocal(platform)) log.info(`${platform} is connected.${detail}`);
    store.announce(healthChanged({ platform, health }));
  }
}
