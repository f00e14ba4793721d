// A script in mid-run. All that it holds follows from the script and the results so far, so it can be thrown away.
import type { Clock } from '../../util/clock.ts';
import { stableId } from '../../util/ids.ts';
import type { Journaled } from './agent-records.ts';
import { workflowPrompts as prompts } from './prompts.ts';
import type { Outcome, Source } from './records.ts';
import type { EventOf, Request } from './sandbox/protocol.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { bodyOf } from './script.ts';

export interface Call extends EventOf<'agent'> {
  number: number;
  /** The same in any run for the nth call with this prompt and these options. Label and phase are only for show. */
  fingerprint: string;
}

/** What one pass brought. */
export type News = (Call | EventOf<'meta' | 'note'>)[];

export class Execution {
  /** The calls that have no result yet, by number: those still to be started, and those with a subtask. */
  readonly queued = new Map<number, Call>();
  readonly running = new Map<number, Call>();
  released = 0;
  outcome?: Outcome;
  readonly #sandbox: Sandbox;
  readonly #fingerprints: string[] = [];
  readonly #repeats = new Map<string, number>();

  constructor(clock: Clock) {
    this.#sandbox = new Sandbox(clock);
  }

  start({ script, args }: Source, signal: AbortSignal): Promise<News> {
    return this.#pass({ do: 'start', body: bodyOf(script), args }, signal);
  }

  markRunning(call: Call): void {
    this.queued.delete(call.number);
    this.running.set(call.number, call);
  }

  release(number: number, result: string, signal: AbortSignal): Promise<News> {
    this.queued.delete(number);
    this.running.delete(number);
    this.released++;
    return this.#pass({ do: 'release', number, result }, signal);
  }

  /** Brings it to where the journal ends. The news on the way was recorded when it first came. */
  async replay(source: Source, journal: readonly Journaled[], signal: AbortSignal): Promise<void> {
    await this.start(source, signal);
    for (const { number, result } of journal) {
      if (result !== null && !this.outcome) await this.release(number, result, signal);
    }
    if (this.outcome?.status === 'error') return;
    const alike = journal.every(({ number, fingerprint }) => this.#fingerprints[number] === fingerprint);
    if (!alike || this.outcome || journal.length !== this.#fingerprints.length) {
      this.outcome = { status: 'error', reason: prompts.diverged };
    }
    for (const { number, status } of journal) {
      const call = this.queued.get(number);
      if (call && status === 'running') this.markRunning(call);
    }
  }

  close(): void {
    this.#sandbox.close();
  }

  async #pass(request: Request, signal: AbortSignal): Promise<News> {
    const news: News = [];
    for (const event of await this.#sandbox.pass(request, signal)) {
      if (event.type === 'returned') this.outcome ??= { status: 'completed', value: event.value };
      else if (event.type === 'failed') this.outcome ??= { status: 'error', reason: prompts.failure(event.failure) };
      else news.push(event.type === 'agent' ? this.#enqueue(event) : event);
    }
    if (this.queued.size + this.running.size === 0) this.outcome ??= { status: 'error', reason: prompts.stuck };
    return news;
  }

  #enqueue(event: EventOf<'agent'>): Call {
    const { prompt, model, effort, agentType, isolation, schema } = event;
    const content = stableId('call', JSON.stringify([prompt, model, effort, agentType, isolation, schema]));
    const repeat = this.#repeats.get(content) ?? 0;
    this.#repeats.set(content, repeat + 1);
    const call = { ...event, number: this.#fingerprints.length, fingerprint: `${content}.${repeat}` };
    this.#fingerprints.push(call.fingerprint);
    this.queued.set(call.number, call);
    return call;
  }
}
