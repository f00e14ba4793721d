// Which hosts one job may reach. A connection to any other waits while the owner is asked.
import type { LookupFunction } from 'node:net';
import type { Answer } from '../../authority/cards/card.ts';
import { recordUse } from '../../authority/grants/grants.ts';
import type { Core } from '../../core.ts';
import { mergeOrigins, type Origin, outside, saidBy, unknownOrigin } from '../../session/origin.ts';
import type { CallScope } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { KeyedMutex } from '../../util/async.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { openWorkspace } from '../workspace/workspace.ts';
import { addVoices, homeKeyOf } from '../workspace/writers.ts';
import type { JobHandle } from './handle.ts';
import { hostBlocked, hostDecided } from './host-card.ts';
import { grantForHost, guardFor, wasApprovedWith } from './network.ts';
import { hostPrompts } from './prompts.ts';
import type { Doorkeeper } from './proxy.ts';
import { type Job, setOrigin, whileRunning } from './records.ts';

/** A command that tries host after host must not flood the owner, or the model. */
const most = { cards: 5, notes: 10 };

export class HostAccess implements Doorkeeper {
  readonly #core: Core;
  readonly #scope: CallScope;
  readonly #job: Job;
  readonly #command: string;
  readonly #admitted = new Set<string>();
  readonly #refusals = new Map<string, string>();
  /** What the model is to be told, by host. */
  readonly #notes = new Map<string, string>();
  /** One card is open at a time, and its answer may cover the connections that wait behind it. */
  readonly #questions = new KeyedMutex();
  readonly #killed = new AbortController();
  #cardsLeft = most.cards;
  #hasExited = false;

  constructor(core: Core, scope: CallScope, job: Job, command: string) {
    this.#core = core;
    this.#scope = scope;
    this.#job = job;
    this.#command = command;
  }

  /** A name is resolved only after it is admitted, since a DNS query can carry data away too. */
  async admit(url: URL): Promise<LookupFunction | undefined> {
    const { host } = url;
    try {
      const lookup = guardFor(this.#scope, url);
      const isAllowed = this.#admitted.has(host) || (await this.#enterByGrant(host));
      if (!isAllowed) await this.#questions.run('', () => this.#ask(host));
      return lookup;
    } catch (error) {
      this.failed(url, error);
      throw error;
    }
  }

  failed({ host }: URL, error: unknown): void {
    this.#note(host, hostPrompts.notReached(host, messageOf(error) || String(errorCode(error))));
  }

  /** The job lasts until its open card is answered, so that its end can say what came of that. */
  watch(handle: JobHandle): JobHandle {
    const ended = handle.ended.then(async (end) => {
      this.#hasExited = true;
      await this.#questions.run('', async () => {});
      return { ...end, summary: [end.summary, ...this.#notes.values()].join(' ') };
    });
    const kill = (): void => {
      this.#killed.abort();
      handle.kill();
    };
    return { ...handle, ended, kill };
  }

  #note(host: string, text: string): void {
    if (this.#notes.has(host) || this.#notes.size < most.notes) this.#notes.set(host, text);
  }

  /** The origin is stored before the first byte arrives. */
  async #addOrigin(origin: Origin, changes: Change[] = []): Promise<void> {
    const job = this.#job;
    // The runner has the same object, and reads it for each of a monitor's events.
    job.origin = mergeOrigins([job.origin ?? unknownOrigin, origin]);
    const { config, store } = this.#core;
    const home = await homeKeyOf(config, await openWorkspace(config, this.#scope));
    await store.commit([...setOrigin(job, job.origin), ...addVoices(home, origin.voices), ...changes]);
  }

  async #enter(host: string, changes: Change[] = []): Promise<void> {
    if (this.#admitted.has(host)) return;
    await this.#addOrigin(outside('tool'), changes);
    this.#admitted.add(host);
  }

  async #enterByGrant(host: string): Promise<boolean> {
    const core = this.#core;
    const isApproved = wasApprovedWith(core, this.#scope, host);
    const grant = isApproved ? undefined : await grantForHost(core, this.#scope, host, this.#command);
    if (!isApproved && !grant) return false;
    await this.#enter(host, grant && [recordUse(grant, `${this.#job.tool}: ${host}`, core.clock.now())]);
    return true;
  }

  async #ask(host: string): Promise<void> {
    if (this.#admitted.has(host) || (await this.#enterByGrant(host))) return;
    const refusal = this.#refusals.get(host);
    if (refusal || this.#hasExited || this.#cardsLeft-- <= 0) throw new UserError(refusal ?? hostPrompts.notAsked);

    const { choice, by, text } = await this.#verdictOn(host);
    if (by && choice !== 'deny') {
      this.#note(host, hostPrompts.allowed(host, choice !== 'approve', this.#hasExited));
      if (!this.#hasExited) await this.#enter(host);
      return;
    }
    if (by && text) await this.#addOrigin(saidBy(by));
    const reason = hostPrompts.refused(choice, text);
    this.#cardsLeft = 0;
    this.#refusals.set(host, reason);
    this.#note(host, hostPrompts.notReached(host, reason));
    throw new UserError(reason);
  }

  async #verdictOn(host: string): Promise<Answer> {
    const { store } = this.#core;
    const job = this.#job;
    const { actor, task } = this.#scope.call;
    const { signal } = this.#killed;
    let unsubscribe = (): void => {};
    return new Promise<Answer>((resolve, reject) => {
      if (signal.aborted) return resolve({ choice: 'cancelled' });
      signal.addEventListener('abort', () => resolve({ choice: 'cancelled' }));
      unsubscribe = store.on(hostDecided, (verdict) => verdict.job === job.id && resolve(verdict));
      const question = hostBlocked.post(job.sessionId, { job: job.id, host, actor, task });
      store.commit([whileRunning(job), ...question]).catch(reject);
    }).finally(() => unsubscribe());
  }
}
