// Runs a session until it rests: read the mail, work out the next step, take it, commit.

import { Conflict, StoreUnavailable } from '../store/database.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { type Envelope, interrupted, isInput, readInbox } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next, type Step } from './next.ts';
import type { Session } from './records.ts';
import type { Sessions } from './sessions.ts';
import type { SlotHolder } from './slots.ts';
import { abandon, conclude, leadsToModel, perform, recovery } from './step.ts';
import { keepsCrashing, recordAttempts, Suspects } from './takeover.ts';
import { turnTexts } from './texts.ts';
import { UnitOfWork } from './unit-of-work.ts';

/** A step that keeps losing races has a fault, and must not spend the model's time for ever. */
const maxConflicts = 10;

interface Fault {
  step: Step;
  error: unknown;
}

/** `queued` means that it has a step to take, but no slot for it. */
type Halt = 'rest' | 'queued';

interface Queued {
  session: Session;
  /** Another run left it in mid-step, and that step is still to be taken over. */
  wasLeft: boolean;
}

export class Runner {
  readonly #kernel: Kernel;
  readonly #sessions: Sessions;
  readonly #steps = new Map<string, AbortController>();
  readonly #holders = new Map<string, SlotHolder>();
  readonly #suspects = new Suspects();
  readonly #startedAt: number;
  /** Stops listening for interruptions. */
  readonly stop: () => void;

  constructor(kernel: Kernel, sessions: Sessions) {
    this.#kernel = kernel;
    this.#sessions = sessions;
    this.#startedAt = kernel.clock.now();
    this.stop = kernel.store.on(interrupted, (id) => this.#interrupt(id));
  }

  /** Once `signal` aborts, the step in hand is dropped, and whoever runs the session next takes it again. */
  async run(session: Session, holder: SlotHolder, signal: AbortSignal): Promise<void> {
    const { id } = session;
    const interrupt = (): void => this.#interrupt(id);
    signal.addEventListener('abort', interrupt);
    this.#holders.set(id, holder);
    try {
      let queued = await this.#work(session, session.busy, holder, signal);
      while (queued && !signal.aborted) {
        await holder.wait();
        const { epoch, createdAt } = queued.session;
        const current = signal.aborted ? undefined : await this.#sessions.get(id);
        // It was deleted meanwhile, or another worker has it.
        if (current?.epoch !== epoch || current.createdAt !== createdAt) return;
        queued = await this.#work(current, queued.wasLeft, holder, signal);
      }
    } finally {
      signal.removeEventListener('abort', interrupt);
      holder.release();
      this.#holders.delete(id);
      this.#steps.delete(id);
    }
  }

  /** Has a session that is waiting for a slot read its mail, since some of that needs none. */
  wake(id: string): void {
    this.#holders.get(id)?.wake();
  }

  #interrupt(id: string): void {
    this.#steps.get(id)?.abort();
    this.wake(id);
  }

  /** Takes steps until the session rests. If it must wait for a slot first, it holds no history meanwhile. */
  async #work(
    session: Session,
    wasLeft: boolean,
    holder: SlotHolder,
    signal: AbortSignal,
  ): Promise<Queued | undefined> {
    let unit: UnitOfWork | undefined = await this.#open(session, signal);
    if (wasLeft) {
      // Waiting is no attempt, so a crash meanwhile is not counted against the step.
      if (!keepsCrashing(session) && (await this.#plan(unit, holder)) === 'queued') {
        this.#sessions.checkIn(session, unit);
        return { session, wasLeft };
      }
      unit = await this.#takeOver(unit, holder, signal);
    }
    while (unit && !signal.aborted) {
      const after: UnitOfWork | Halt | undefined = await this.#advance(unit, holder, signal);
      if (typeof after === 'string') {
        this.#sessions.checkIn(unit.session, unit);
        return after === 'queued' ? { session: unit.session, wasLeft: false } : undefined;
      }
      unit = after;
    }
    // A shutdown is not a crash.
    if (unit?.session.attempts) await this.#kernel.store.commit([recordAttempts(unit.session, 0)]);
    return undefined;
  }

  async #open(session: Session, signal: AbortSignal): Promise<UnitOfWork> {
    const folded = await this.#sessions.checkOut(session);
    return new UnitOfWork(this.#kernel, session, folded, await this.#kernel.settings.of(session), signal);
  }

  #takeOver(unit: UnitOfWork, holder: SlotHolder, signal: AbortSignal): Promise<UnitOfWork | undefined> {
    return keepsCrashing(unit.session)
      ? this.#giveUp(unit)
      : this.#suspects.attempt(unit, () => this.#retake(unit, holder, signal));
  }

  async #giveUp(unit: UnitOfWork): Promise<UnitOfWork> {
    const { session, state, now } = unit;
    this.#kernel.log.error(
      `Errand went down three times at the same step of ${session.id}, so that turn is given up.`,
      {
        step: next(state, [], now).do,
        calls: state.calls.map(({ name }) => name),
      },
    );
    const reason = turnTexts.keptCrashing;
    unit.add([{ type: 'ending', ending: { outcome: 'failed', reason } }, ...abandon(state.calls)]);
    await conclude(unit);
    return unit;
  }

  async #retake(unit: UnitOfWork, holder: SlotHolder, signal: AbortSignal): Promise<UnitOfWork | undefined> {
    if (signal.aborted) return undefined;
    try {
      await unit.claim();
    } catch (error) {
      // Its parent may have deleted it since it was read.
      if (error instanceof Conflict && !(await this.#sessions.get(unit.session.id))) return undefined;
      throw error;
    }
    const after = await this.#advance(unit, holder, signal);
    return typeof after === 'string' ? unit : after;
  }

  /** The next step that can be taken now. */
  async #plan(unit: UnitOfWork, holder: SlotHolder): Promise<Step | 'queued'> {
    const { session, state } = unit;
    const envelopes = await readInbox(this.#kernel.store, session.id, unit.now);
    const step = next(state, envelopes, unit.now);
    if (!this.#needsSlot(step)) return step;
    // If an owner's message waits behind this step, the step may use the slots that are kept for owners.
    const senders = envelopes.filter(isInput).flatMap(({ mail }) => mail.actor?.people ?? []);
    if (holder.request(session, [...(state.turn?.actor.people ?? []), ...senders])) return step;

    // Input waits too, because a slow action may be preparing it.
    const quick = envelopes.filter((envelope) => !isInput(envelope) && !this.#isSlow(envelope));
    const meanwhile = next(state, quick, unit.now);
    return this.#needsSlot(meanwhile) || meanwhile.do === 'rest' ? 'queued' : meanwhile;
  }

  #needsSlot(step: Step): boolean {
    return step.do === 'ask' || step.do === 'compact' || (step.do === 'action' && this.#isSlow(step.envelope));
  }

  #isSlow({ mail }: Envelope): boolean {
    if (mail.type !== 'action') return false;
    return this.#kernel.features.some(({ handlers }) =>
      handlers?.some(({ name, slow }) => slow && name === mail.handler),
    );
  }

  /**
   * A crash is counted only against a step that was committed. So a session's first step after a start is committed
   * before the model is asked, or a message whose request brings the process down would do so for ever.
   */
  #mayAskEarly(unit: UnitOfWork, step: Step, holder: SlotHolder): boolean {
    const { session, state } = unit;
    if (session.updatedAt < this.#startedAt || !leadsToModel(unit, step)) return false;
    return holder.request(session, state.turn?.actor.people ?? []);
  }

  /** Takes one step, and gives the unit to go on with. */
  async #advance(unit: UnitOfWork, holder: SlotHolder, signal: AbortSignal): Promise<UnitOfWork | Halt | undefined> {
    const { settings } = this.#kernel;
    const { id } = unit.session;
    // Armed before the mail is read, so that no interruption falls between the two.
    const controller = new AbortController();
    this.#steps.set(id, controller);
    if (signal.aborted) return unit;

    const planned = await this.#plan(unit, holder);
    if (planned === 'queued') return planned;
    if (planned.do === 'rest') return 'rest';
    let step: Step = planned;
    if (this.#needsSlot(step)) holder.use();
    unit.signal = controller.signal;
    // A subtask's turn is its whole run, so it does not wait for the next one to see a change.
    const seesChanges = unit.session.parentId || (!unit.state.turn && unit.hasCommitted);
    if (seesChanges) unit.settings = await settings.of(unit.session);
    try {
      await perform(unit, step);
      if (this.#mayAskEarly(unit, step, holder)) {
        holder.use();
        // A model call is safe to repeat, so the disk and the model can work at the same time.
        const committed = unit.commit();
        const answered = perform(unit, { do: 'ask' });
        // If the commit fails, that is the fault to recover from, and the call is dropped.
        answered.catch(() => undefined);
        await committed;
        step = { do: 'ask' };
        await answered;
      }
      await conclude(unit);
      return unit;
    } catch (error) {
      const wasInterrupted = controller.signal.aborted;
      // Ends whatever the step still has under way, such as the other calls of a batch.
      controller.abort();
      if (error instanceof StoreUnavailable) throw error;
      return this.#recover(unit, wasInterrupted ? undefined : { step, error }, signal);
    }
  }

  /** Starts again from what was committed. Gives nothing if the session has been deleted. */
  async #recover(spoiled: UnitOfWork, fault: Fault | undefined, signal: AbortSignal): Promise<UnitOfWork | undefined> {
    const { id, epoch } = spoiled.session;
    const session = await this.#sessions.get(id);
    if (!session) return undefined;
    if (session.epoch !== epoch) throw new Conflict('Another worker has taken the session over.');
    const unit = await this.#open(session, signal);
    if (!fault) return unit;
    const { step, error } = fault;
    unit.conflicts = spoiled.conflicts + 1;
    if (error instanceof Conflict && unit.conflicts <= maxConflicts) return unit;

    if (error instanceof UserError) this.#kernel.log.warn(messageOf(error), { session: id });
    else this.#kernel.log.error('A step failed.', { session: id, step: step.do, error });
    unit.add(recovery(unit, step, error));
    await conclude(unit);
    return unit;
  }
}
