// An embedded Koishi that several platforms share, and with it services such as `server` and its port.
import type { Context } from 'koishi';
import { type Embedded, embed, type LoadedPlugin } from './plugins.ts';

export class Runtime {
  readonly #services: readonly LoadedPlugin[];
  #running?: Promise<Embedded>;
  #users = 0;

  constructor(services: readonly LoadedPlugin[]) {
    this.#services = services;
  }

  /** Koishi runs for as long as any call is under way. It has started before `work` adds a plugin, as plugins expect. */
  async use(work: (context: Context) => Promise<void>): Promise<void> {
    this.#users++;
    this.#running ??= embed(this.#services, { start: true });
    const running = this.#running;
    try {
      await work((await running).context);
    } finally {
      if (--this.#users === 0) {
        this.#running = undefined;
        await running.then(
          ({ stop }) => stop(),
          () => {},
        );
      }
    }
  }
}
