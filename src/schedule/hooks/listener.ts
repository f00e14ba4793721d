// Hooks have a port of their own, so that exposing it exposes nothing else. It is opened once there is a hook.

import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { Core } from '../../core.ts';
import { KeyedMutex } from '../../util/async.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { hasHooks, hookSaved } from './records.ts';

const requestTimeoutMs = 30_000;
const maxConnections = 256;

export class HookListener {
  readonly #core: Core;
  /** The requests to one hook are counted and stored one at a time. */
  readonly #admissions = new KeyedMutex();
  #listening?: Promise<unknown>;
  #server?: Server;
  #unsubscribe?: () => void;

  constructor(core: Core) {
    this.#core = core;
  }

  async start(): Promise<void> {
    const { store, log } = this.#core;
    const listen = (): Promise<void> => this.listen().catch((error) => log.warn(messageOf(error)));
    this.#unsubscribe = store.on(hookSaved, listen);
    if (await hasHooks(store)) await listen();
  }

  stop(): void {
    this.#unsubscribe?.();
    this.#server?.close().closeAllConnections();
  }

  /** A worker leaves this to the processes that serve the platforms. */
  async listen(): Promise<void> {
    const core = this.#core;
    if (core.worker) return;
    const { host, port } = core.config.values.hooks;
    this.#server ??= createServer(
      { requestTimeout: requestTimeoutMs, headersTimeout: requestTimeoutMs },
      (request, response) => {
        import('./receive.ts')
          .then(({ receive }) => receive(core, this.#admissions, request, response))
          .catch(() => response.destroy());
      },
    );
    this.#server.maxConnections = maxConnections;
    this.#listening ??= once(this.#server.listen(port, host), 'listening');
    try {
      await this.#listening;
    } catch (error) {
      this.#listening = undefined;
      const cause = errorCode(error) === 'EADDRINUSE' ? 'that port is in use' : messageOf(error);
      throw new UserError(
        `Hooks cannot listen on ${host}:${port}: ${cause}. The owner can change hooks.host or hooks.port in the config.`,
      );
    }
  }
}
