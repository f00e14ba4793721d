// The servers that are running, each of which can be started and stopped by itself.
import { isDeepStrictEqual } from 'node:util';
import { ownersDms } from '../../authority/cards/routes.ts';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { inLanguage, type Text } from '../../util/text.ts';
import { Callbacks } from './callback.ts';
import { problemWith, remarkOn } from './entries.ts';
import { texts } from './texts.ts';
import type { Toolset } from './toolset.ts';

export class Servers {
  readonly running = new Map<string, Toolset>();
  readonly #core: Core;
  readonly #callbacks: Callbacks;
  readonly #changes = new KeyedMutex();
  /** Each entry of the config as it was last followed, with the proxies of that time. */
  readonly #followed = new Map<string, unknown>();

  constructor(core: Core) {
    this.#core = core;
    this.#callbacks = new Callbacks(core.clock, async (query) => (await this.finishSignIn(query)) ?? texts.noSignIn);
  }

  /** Starts, replaces or stops each server whose entry has changed. With `retry`, also those that have failed. */
  async follow(retry: boolean): Promise<void> {
    const { config, log } = this.#core;
    const entries = new Map(Object.entries(config.values.mcpServers));
    const changes = [...new Set([...this.#followed.keys(), ...entries.keys()])].map(async (id) => {
      const madeFrom = [entries.get(id), proxyEnvironment()];
      const isRetried = retry && this.running.get(id)?.server.state.is === 'failed';
      if (isDeepStrictEqual(this.#followed.get(id), madeFrom) && !isRetried) return;
      if (entries.has(id)) this.#followed.set(id, madeFrom);
      else this.#followed.delete(id);
      const changing = entries.has(id) ? this.start(id) : this.stop(id);
      await changing.catch((error) => log.error(`The MCP server ${id} could not be set up: ${messageOf(error)}`));
    });
    await Promise.all(changes);
  }

  /** Starts a server as the config now has it, in place of one that runs. Does not wait for its answer. */
  start(id: string): Promise<void> {
    return this.#changes.run(id, async () => {
      const next = await this.#build(id);
      // Its tools stay on offer meanwhile, so that cards for them can still be approved.
      await this.running.get(id)?.server.stop();
      await next?.start();
      if (next) this.running.set(id, next);
      else this.running.delete(id);
    });
  }

  stop(id: string): Promise<void> {
    return this.#changes.run(id, async () => {
      const toolset = this.running.get(id);
      this.running.delete(id);
      await toolset?.server.stop();
    });
  }

  async stopAll(): Promise<void> {
    await Promise.all([...this.#followed.keys()].map((id) => this.stop(id)));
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

  async #build(id: string): Promise<Toolset | undefined> {
    const { config, log } = this.#core;
    const entry = config.values.mcpServers[id];
    if (!entry || entry.disabled) return undefined;
    if ('problems' in entry) return void log.warn(problemWith(config, id, entry));
    const remark = remarkOn(id, entry);
    if (remark) log.info(remark);
    // The SDK is large, so it is loaded only where there is a server.
    const { Toolset } = await import('./toolset.ts');
    return new Toolset(this.#core, id, entry, (link) => this.#askOwners(id, link));
  }

  async #askOwners(id: string, link: string): Promise<void> {
    const invitation = this.invite(id, link);
    const routes = await ownersDms(this.#core);
    await this.#core.store.commit(
      routes.flatMap(({ address, language }) => send(address, { text: inLanguage(invitation, language) })),
    );
  }
}
