import type { Adapter, AdapterHost, Inbound } from '../adapters/adapter.ts';
import { type Address, addressKey, type OutgoingMessage } from '../chat.ts';
import type { Core } from '../core.ts';
import { untilAborted } from '../util/async.ts';
import { addLine, replaceLine, windowChanged } from './lines.ts';

export class Windows {
  readonly adapters: readonly Adapter<OutgoingMessage>[];
  readonly #core: Core;
  readonly #hosts = new Map<string, Promise<AdapterHost>>();
  readonly #previews = new Map<string, { markdown: string }>();

  constructor(core: Core) {
    this.#core = core;
    this.adapters = ['console', 'playground'].map((platform) => this.#adapterFor(platform));
  }

  /** The server listens a moment before its windows are served, and what is said meanwhile waits. */
  async emit(event: Inbound): Promise<string | undefined> {
    return (await this.#hosts.get(event.address.platform))?.emit(event);
  }

  /** The reply that is being written there. */
  previewAt(address: Address): string | undefined {
    return this.#previews.get(addressKey(address))?.markdown;
  }

  #adapterFor(platform: string): Adapter<OutgoingMessage> {
    const { store, clock } = this.#core;
    let served: (host: AdapterHost) => void;
    this.#hosts.set(platform, new Promise((resolve) => (served = resolve)));
    return {
      platform,
      previewIntervalMs: 150,
      run: async (host, signal) => {
        served(host);
        host.reportHealth({ state: 'up' });
        await untilAborted(signal);
      },
      split: (message) => [message],
      async send(address, message, nonce) {
        await store.commit(addLine(address, nonce, clock.now(), message));
        return nonce;
      },
      edit: (address, id, message) => store.commit(replaceLine(address, id, message)),
      preview: (address) => {
        const key = addressKey(address);
        const own = { markdown: '' };
        return {
          update: async (markdown) => {
            this.#previews.set(key, Object.assign(own, { markdown }));
            store.announce(windowChanged(null));
          },
          discard: async () => {
            // The next reply may have begun already.
            if (this.#previews.get(key) === own) this.#previews.delete(key);
            store.announce(windowChanged(null));
          },
        };
      },
    };
  }
}
