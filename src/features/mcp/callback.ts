// Catches the browser as it comes back from a sign-in, where the browser and Errand are on the same machine.
import { createServer, type Server } from 'node:http';
import type { Clock } from '../../util/clock.ts';
import { languages, type Text } from '../../util/text.ts';

const listenMs = 15 * 60_000;

export class Callbacks {
  readonly #clock: Clock;
  readonly #answer: (query: URLSearchParams) => Promise<Text>;
  readonly #open = new Map<string, { server: Server; disarm(): void }>();

  constructor(clock: Clock, answer: (query: URLSearchParams) => Promise<Text>) {
    this.#clock = clock;
    this.#answer = answer;
  }

  /** Listens for a while, on loopback only. If the port is taken, the owner can still paste the address. */
  expect(redirectUrl: string): void {
    const { protocol, hostname, port } = new URL(redirectUrl);
    if (protocol !== 'http:' || !port || !['localhost', '127.0.0.1'].includes(hostname)) return;
    const earlier = this.#open.get(port);
    earlier?.disarm();
    const disarm = this.#clock.at(this.#clock.now() + listenMs, () => this.#close(port));
    this.#open.set(port, { server: earlier?.server ?? this.#listen(port), disarm });
  }

  stop(): void {
    for (const port of [...this.#open.keys()]) this.#close(port);
  }

  #listen(port: string): Server {
    const server = createServer(({ url = '' }, response) => {
      response.setHeader('content-type', 'text/plain; charset=utf-8').setHeader('x-content-type-options', 'nosniff');
      this.#answer(new URLSearchParams(url.replace(/^[^?]*/, ''))).then(
        (text) => response.end(languages.map((language) => text[language]).join('\n\n')),
        () => response.writeHead(500).end(),
      );
    });
    return server.on('error', () => this.#close(port)).listen(Number(port), '127.0.0.1');
  }

  #close(port: string): void {
    const open = this.#open.get(port);
    this.#open.delete(port);
    open?.disarm();
    open?.server.close().closeAllConnections();
  }
}
