// A script in mid-run. All that it holds follows from the script and the results so far, so it can be thrown away.

import { LRUCache } from 'lru-cache';
import type { Clock } from '../../util/clock.ts';
import { stableId } from '../../util/ids.ts';
import { minuteMs } from '../../util/time.ts';
import type { Journaled } from './agent-records.ts';
import type { Program, ScriptOutcome } from './records.ts';
import type { EventOf, Request } from './sandbox/protocol.ts';
import { Sandbox } from './sandbox/sandbox.ts';
import { bodyOf, explainFailure } from './script.ts';

export interface Call extends EventOf<'agent'> {
  number: number;
  /** The same in any run for the nth call with this prompt and these options. Label and phase are only for show. */
  fingerprint: string;
}

/** What one pass brought. */
export type ScriptEvents = (Call | EventOf<'meta' | 'note'>)[];

export class Execution {
  /** The calls that have no result yet, by number: those still to be started, and those with a subtask. */
  readonly queued = new Map<number, Call>();
  readonly running = new Map<number, Call>();
  released = 0;
  outcome?: ScriptOutcome;
  readonly #sandbox: Sandbox;
  readonly #fingerprints: string[] = [];
  readonly #repeats = new Map<string, number>();

  constructor(clock: Clock) {
    this.#sandbox = new Sandbox(clock);
  }

  start({ script, args }: Program, signal: AbortSignal): Promise<ScriptEvents> {
    return this.#pass({ do: 'start', body: bodyOf(script), args }, signal);
  }

  markRunning(call: Call): void {
    this.queued.delete(call.number);
    this.running.set(call.number, call);
  }

  release(number: number, result: string, signal: AbortSignal): Promise<ScriptEvents> {
    this.queued.delete(number);
    this.running.delete(number);
    this.released++;
    return this.#pass({ do: 'release', number, result }, signal);
  }

  /** Brings it to where the journal ends. The events on the way were recorded when they first came. */
  async replay(source: Program, journal: readonly Journaled[], signal: AbortSignal): Promise<void> {
    await this.start(source, signal);
    for (const { number, result } of journal) {
      if (result !== null && !this.outcome) await this.release(number, result, signal);
    }
    if (this.outcome?.status === 'error') return;
    const alike = journal.every(({ number, fingerprint }) => this.#fingerprints[number] === fingerprint);
    if (!alike || this.outcome || journal.length !== this.#fingerprints.length) {
      this.outcome = {
        status: 'error',
        reason: 'On replay the script made other calls than before, so it cannot go on. Resume it as a new run.',
      };
    }
    for (const { number, status } of journal) {
      const call = this.queued.get(number);
      if (call && status === 'running') this.markRunning(call);
    }
  }

  close(): void {
    this.#sandbox.close();
  }

  async #pass(request: Request, signal: AbortSignal): Promise<ScriptEvents> {
    const events: ScriptEvents = [];
    for (const event of await this.#sandbox.pass(request, signal)) {
      if (event.type === 'returned') this.outcome ??= { status: 'completed', value: event.value };
      else if (event.type === 'failed') this.outcome ??= { status: 'error', reason: explainFailure(event.failure) };
      else events.push(event.type === 'agent' ? this.#enqueue(event) : event);
    }
    if (this.queued.size + this.running.size === 0)
      this.outcome ??= { status: 'error', reason: 'The script awaits a promise that no agent will settle.' };
    return events;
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

const mostKept = 8;
const idleMs = minuteMs;

interface Kept {
  execution: Execution;
  stamp: string;
  disarm(): void;
}

/** Keeps scripts running between results, so that a run is not replayed for each. It is only a cache. */
export class LiveExecutions {
  readonly #clock: Clock;
  readonly #kept = new LRUCache<string, Kept>({
    max: mostKept,
    dispose({ execution, disarm }, _runId, reason) {
      disarm();
      if (reason === 'evict') execution.close();
    },
  });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Each step commits a new stamp. An execution with another has run ahead of a failed commit, or fallen behind. */
  checkOut(runId: string, stamp: string | undefined): Execution | undefined {
    const kept = this.#kept.get(runId);
    this.#kept.delete(runId);
    if (kept?.stamp === stamp) return kept?.execution;
    kept?.execution.close();
    return undefined;
  }

  checkIn(runId: string, stamp: string, execution: Execution): void {
    this.drop(runId);
    const disarm = this.#clock.at(this.#clock.now() + idleMs, () => this.drop(runId));
    this.#kept.set(runId, { execution, stamp, disarm });
  }

  drop(runId: string): void {
    this.#kept.get(runId)?.execution.close();
    this.#kept.delete(runId);
  }

  clear(): void {
    for (const runId of [...this.#kept.keys()]) this.drop(runId);
  }
}
