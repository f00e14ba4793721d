// The servers that are running, each of which can be started and stopped by itself.
import { ownersDms } from '../../authority/cards/routes.ts';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import { messageOf } from '../../util/errors.ts';
import { inLanguage, type Text } from '../../util/text.ts';
import { Callbacks } from './callback.ts';
import { problemWith, remarkOn } from './entries.ts';
import { texts } from './texts.ts';
import type { Toolset } from './toolset.ts';

export class Servers {
  readonly running = new Map<string, Toolset>();
  readonly #core: Core;
  readonly #callbacks: Callbacks;

  constructor(core: Core) {
    this.#core = core;
    this.#callbacks = new Callbacks(core.clock, async (query) => (await this.finishSignIn(query)) ?? texts.noSignIn);
  }

  /** Starts a server as the config now has it, and does not wait for its answer. */
  async start(id: string): Promise<void> {
    const { config, log } = this.#core;
    await this.stop(id);
    const entry = config.values.mcpServers[id];
    if (!entry || entry.disabled) return;
    if ('problems' in entry) return log.warn(problemWith(config, id, entry));
    const remark = remarkOn(id, entry);
    if (remark) log.info(remark);
    // The SDK is large, so it is loaded only where there is a server.
    const { Toolset } = await import('./toolset.ts');
    const toolset = new Toolset(this.#core, id, entry, (link) => this.#askOwners(id, link));
    this.running.set(id, toolset);
    await toolset.start();
  }

  async stop(id: string): Promise<void> {
    const toolset = this.running.get(id);
    this.running.delete(id);
    await toolset?.server.stop();
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.running.keys()].map((id) => this.stop(id)));
    this.#callbacks.stop();
  }

  /** The words that go with a link. Its answer is listened for from now on. */
  invite(id: string, link: string): Text {
    const signIn = this.running.get(id)?.server.signIn;
    if (signIn) this.#callbacks.expect(signIn.redirectUrl);
    return texts.link(id, link);
  }

  /** Gives nothing unless a server waits for this answer. */
  async finishSignIn(query: URLSearchParams): Promise<Text | undefined> {
    for (const [id, { server }] of this.running) {
      if (!(await server.signIn?.isWaitingFor(query))) continue;
      try {
        await server.signIn?.finish(query);
      } catch (error) {
        return texts.signInFailed(id, this.#core.mask(messageOf(error)));
      }
      await this.start(id);
      return texts.signedIn(id);
    }
    return undefined;
  }

  async #askOwners(id: string, link: string): Promise<void> {
    const invitation = this.invite(id, link);
    const routes = await ownersDms(this.#core);
    await this.#core.store.commit(
      routes.flatMap(({ address, language }) => send(address, { text: inLanguage(invitation, language) })),
    );
  }
}
