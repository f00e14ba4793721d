// The web outside Errand: pages that change once, and a service that calls each hook.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TelegramStandIn } from '../test/standins/telegram.ts';

const retryMs = 200;

export class Web {
  /** Answers of a hook that a sender would not try again after. */
  readonly refusals: string[] = [];
  readonly #changed = new Set<string>();
  readonly #hooks = new Set<string>();
  #isClosed = false;
  readonly #server = createServer(({ url = '' }, response) => {
    const n = url.slice(1);
    response.setHeader('content-type', 'text/plain').end(this.#changed.has(n) ? `changed-${n}.` : 'Nothing yet');
  });

  static async open(): Promise<Web> {
    const web = new Web();
    await once(web.#server.listen(0, '127.0.0.1'), 'listening');
    return web;
  }

  get host(): string {
    return `127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  pageOf(n: number): string {
    return `http://${this.host}/${n}`;
  }

  /** A page changes when its errand has been answered, and a hook is called when its address has been sent. */
  follow(platform: TelegramStandIn): void {
    platform.onChange((_room, { text }) => {
      for (const [, n = ''] of text.matchAll(/ask-(\d+)\./g)) this.#changed.add(n);
      const hook = /http:\/\/127\.0\.0\.1:\d+\/hooks\/[\w-]+/.exec(text)?.[0];
      if (!hook || this.#hooks.has(hook)) return;
      this.#hooks.add(hook);
      void this.#deliver(hook).then(() => this.#deliver(hook));
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#server.close().closeAllConnections();
  }

  /** Every request has the same delivery id, so only one may run. */
  async #deliver(hook: string): Promise<void> {
    const request = { method: 'POST', headers: { 'idempotency-key': 'the-only-one' }, body: 'The build failed.' };
    for (; !this.#isClosed; await sleep(retryMs)) {
      const status = await fetch(hook, request).then(
        (response) => response.status,
        () => 503,
      );
      if (status === 503 || status === 429) continue;
      if (status >= 300) this.refusals.push(`A hook answered ${status}.`);
      return;
    }
  }
}
