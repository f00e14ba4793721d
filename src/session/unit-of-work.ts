// A session that is being run: its folded state, and the effects that are not committed yet.
// Effects apply to the state at once, so a unit whose commit failed must be thrown away.

import type { SettingValues } from '../config/settings/settings.ts';
import { guarded } from '../store/database.ts';
import { type Change, commitPatiently } from '../store/store.ts';
import { maskIssued } from '../util/secrets.ts';
import { resultOrigin } from './clearance.ts';
import type { Framed } from './frame.ts';
import { post, withdraw } from './inbox.ts';
import { append, type Folded } from './journal.ts';
import type { Kernel } from './kernel.ts';
import { next } from './next.ts';
import { callPrompts } from './prompts.ts';
import { type Session, sessionChanged } from './records.ts';
import { apply } from './replay.ts';
import type { Effect, Scope } from './scope.ts';
import type { SessionEvent, SessionState } from './state.ts';

export const deadlineKey = (callId: string): string => `deadline:${callId}`;

export class UnitOfWork implements Scope {
  readonly kernel: Kernel;
  readonly state: SessionState;
  session: Session;
  settings: SettingValues;
  signal: AbortSignal;
  bytes: number;
  hasCommitted = false;
  /** How many units before this one failed without a commit between them. */
  conflicts = 0;
  /** Set while a step that was in hand at a crash is taken again. It is told of the wait for the model's answer. */
  onModelWait?: (answer: Promise<unknown>) => Promise<void>;
  readonly #events: SessionEvent[] = [];
  readonly #changes: Change[] = [];
  #committing?: Promise<void>;

  constructor(kernel: Kernel, session: Session, folded: Folded, settings: SettingValues, signal: AbortSignal) {
    this.kernel = kernel;
    this.session = session;
    this.state = folded.state;
    this.bytes = folded.bytes;
    this.settings = settings;
    this.signal = signal;
  }

  get now(): number {
    return this.kernel.clock.now();
  }

  get isClean(): boolean {
    return this.#events.length === 0 && this.#changes.length === 0;
  }

  add(effects: readonly Effect[] | undefined): void {
    for (const effect of effects ?? []) {
      if ('type' in effect) this.#addEvent(this.#masked(effect));
      else this.#changes.push(effect);
    }
  }

  /**
   * Throws a `Conflict` if anyone else has committed to this session since it was read. It follows a commit that is
   * under way, but does not wait for that one if it has nothing to add.
   */
  async commit(): Promise<void> {
    if (this.isClean) return;
    this.#committing = this.#committing ? this.#committing.then(() => this.#write()) : this.#write();
    await this.#committing;
  }

  async #write(): Promise<void> {
    const { now, session } = this;
    const events = this.#events.splice(0);
    const epoch = session.epoch + 1;
    const checkpoint = events.some((event) => event.type === 'checkpoint') ? epoch : session.checkpoint;
    const busy = next(this.state, [], now).do !== 'rest';
    const encoded = JSON.stringify(events);
    await this.#persist([
      guarded`
        UPDATE sessions SET epoch = ${epoch}, checkpoint = ${checkpoint}, busy = ${Number(busy)}, attempts = 0, updated_at = ${now}
        WHERE id = ${session.id} AND epoch = ${session.epoch}`,
      ...(events.length > 0 ? [append(session.id, epoch, now, encoded)] : []),
      ...this.#changes.splice(0),
      sessionChanged(session.id),
    ]);
    this.session = { ...session, epoch, checkpoint, busy, attempts: 0, updatedAt: now };
    this.bytes = (checkpoint === epoch ? 0 : this.bytes) + encoded.length;
    this.hasCommitted = true;
    this.conflicts = 0;
  }

  /** Takes over a session that was left in mid-step. Whoever had it can then write nothing. */
  async claim(): Promise<void> {
    const { id, epoch, attempts } = this.session;
    await this.#persist([
      guarded`UPDATE sessions SET epoch = ${epoch + 1}, attempts = ${attempts + 1} WHERE id = ${id} AND epoch = ${epoch}`,
    ]);
    this.session = { ...this.session, epoch: epoch + 1, attempts: attempts + 1 };
  }

  #persist(changes: readonly Change[]): Promise<void> {
    return commitPatiently(this.kernel.store, changes, this.signal);
  }

  #addEvent(event: SessionEvent): void {
    if (event.type === 'result' || event.type === 'closed') {
      const call = this.state.calls.find(({ id }) => id === event.call);
      if (call?.stage === 'parked') this.#changes.push(withdraw(this.session.id, deadlineKey(call.id)));
      if (call?.answerTo) this.add(post(this.session.id, { type: 'action', handler: call.answerTo, payload: event }));
      if (call?.detached && event.type === 'result') {
        const text = callPrompts.outcome(call, event.text);
        const data = { tool: call.name, refused: event.refused };
        const { actor, task } = call;
        const origin = resultOrigin(call, event);
        this.add(
          post(this.session.id, { type: 'input', source: 'outcome', text, origin, actor, task, joins: 'same', data }),
        );
      }
    }
    this.#events.push(event);
    apply(this.state, event);
  }

  /** All that the model reads, beyond its own words and the system prompt, comes through here. */
  #masked(event: SessionEvent): SessionEvent {
    const mask = (text: string): Framed => maskIssued(this.kernel.mask(text)) as Framed;
    if (event.type === 'took')
      return { ...event, inputs: event.inputs.map((input) => ({ ...input, text: mask(input.text) })) };
    return event.type === 'note' || event.type === 'result' ? { ...event, text: mask(event.text) } : event;
  }
}
