// Runs a session until it rests: read the mail, work out the next step, take it, commit.

import { Conflict, StoreUnavailable } from '../store/database.ts';
import { messageOf, UserError } from '../util/errors.ts';
import { interrupted, isInput, type Letter, readInbox } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next, type Step } from './next.ts';
import type { Session } from './records.ts';
import type { Seat } from './seat.ts';
import type { Sessions } from './sessions.ts';
import { abandon, conclude, leadsToModel, perform, recovery } from './step.ts';
import { keepsCrashing, recordAttempts, Suspects } from './takeover.ts';
import { turnTexts } from './texts.ts';
import { Draft } from './unit-of-work.ts';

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
  readonly #seats = new Map<string, Seat>();
  readonly #suspects: Suspects;

  constructor(kernel: Kernel, sessions: Sessions) {
    this.#kernel = kernel;
    this.#sessions = sessions;
    this.#suspects = new Suspects(kernel.store);
    kernel.store.on(interrupted, (id) => this.#interrupt(id));
  }

  /** Once `signal` aborts, the step in hand is dropped, and whoever runs the session next takes it again. */
  async run(session: Session, seat: Seat, signal: AbortSignal): Promise<void> {
    const { id } = session;
    const interrupt = (): void => this.#interrupt(id);
    signal.addEventListener('abort', interrupt);
    this.#seats.set(id, seat);
    try {
      let queued = await this.#work(session, session.busy, seat, signal);
      while (queued && !signal.aborted) {
        await seat.wait();
        const { epoch, createdAt } = queued.session;
        const current = signal.aborted ? undefined : await this.#sessions.get(id);
        // It was deleted meanwhile, or another worker has it.
        if (current?.epoch !== epoch || current.createdAt !== createdAt) return;
        queued = await this.#work(current, queued.wasLeft, seat, signal);
      }
    } finally {
      signal.removeEventListener('abort', interrupt);
      seat.release();
      this.#seats.delete(id);
      this.#steps.delete(id);
    }
  }

  /** Has a session that is waiting for a slot read its mail, since some of that needs none. */
  nudge(id: string): void {
    this.#seats.get(id)?.nudge();
  }

  #interrupt(id: string): void {
    this.#steps.get(id)?.abort();
    this.nudge(id);
  }

  /** Takes steps until the session rests. If it must wait for a slot first, it holds no history meanwhile. */
  async #work(session: Session, wasLeft: boolean, seat: Seat, signal: AbortSignal): Promise<Queued | undefined> {
    let draft: Draft | undefined = await this.#open(session, signal);
    if (wasLeft) {
      // Waiting is no attempt, so a crash meanwhile is not counted against the step.
      if (!keepsCrashing(session) && (await this.#plan(draft, seat)) === 'queued') {
        this.#sessions.checkIn(session, draft);
        return { session, wasLeft };
      }
      draft = await this.#takeOver(draft, seat, signal);
    }
    while (draft && !signal.aborted) {
      const after: Draft | Halt | undefined = await this.#advance(draft, seat, signal);
      if (typeof after === 'string') {
        this.#sessions.checkIn(draft.session, draft);
        return after === 'queued' ? { session: draft.session, wasLeft: false } : undefined;
      }
      draft = after;
    }
    // A shutdown is not a crash.
    if (draft?.session.attempts) await this.#kernel.store.commit([recordAttempts(draft.session, 0)]);
    return undefined;
  }

  async #open(session: Session, signal: AbortSignal): Promise<Draft> {
    const folded = await this.#sessions.checkOut(session);
    return new Draft(this.#kernel, session, folded, await this.#kernel.settings.of(session), signal);
  }

  #takeOver(draft: Draft, seat: Seat, signal: AbortSignal): Promise<Draft | undefined> {
    return keepsCrashing(draft.session)
      ? this.#giveUp(draft)
      : this.#suspects.attempt(draft.session, () => this.#retake(draft, seat, signal));
  }

  async #giveUp(draft: Draft): Promise<Draft> {
    const { session, state, now } = draft;
    this.#kernel.log.error(
      `Errand went down three times at the same step of ${session.id}, so that turn is given up.`,
      {
        step: next(state, [], now).do,
        calls: state.calls.map(({ name }) => name),
      },
    );
    const reason = turnTexts.keptCrashing;
    draft.add([{ type: 'ending', ending: { outcome: 'failed', reason } }, ...abandon(state.calls)]);
    await conclude(draft);
    return draft;
  }

  async #retake(draft: Draft, seat: Seat, signal: AbortSignal): Promise<Draft | undefined> {
    if (signal.aborted) return undefined;
    try {
      await draft.claim();
    } catch (error) {
      // Its parent may have deleted it since it was read.
      if (error instanceof Conflict && !(await this.#sessions.get(draft.session.id))) return undefined;
      throw error;
    }
    const after = await this.#advance(draft, seat, signal);
    return typeof after === 'string' ? draft : after;
  }

  /** The next step that can be taken now. */
  async #plan(draft: Draft, seat: Seat): Promise<Step | 'queued'> {
    const { session, state } = draft;
    const letters = await readInbox(this.#kernel.store, session.id, draft.now);
    const step = next(state, letters, draft.now);
    if (!this.#needsSlot(step)) return step;
    // An owner whose message waits behind this step lends it her room.
    const senders = letters.filter(isInput).flatMap(({ mail }) => mail.actor?.people ?? []);
    if (seat.request(session, [...(state.turn?.actor.people ?? []), ...senders])) return step;

    // Input waits too, because a slow errand may be preparing it.
    const quick = letters.filter((letter) => !isInput(letter) && !this.#isSlow(letter));
    const meanwhile = next(state, quick, draft.now);
    return meanwhile.do === 'ask' || meanwhile.do === 'rest' ? 'queued' : meanwhile;
  }

  #needsSlot(step: Step): boolean {
    return step.do === 'ask' || (step.do === 'errand' && this.#isSlow(step.letter));
  }

  #isSlow({ mail }: Letter): boolean {
    if (mail.type !== 'errand') return false;
    return this.#kernel.features.some(({ errands }) =>
      errands?.some(({ name, slow }) => slow && name === mail.handler),
    );
  }

  /** Takes one step, and gives the draft to go on with. */
  async #advance(draft: Draft, seat: Seat, signal: AbortSignal): Promise<Draft | Halt | undefined> {
    const { settings } = this.#kernel;
    const { id } = draft.session;
    // Armed before the mail is read, so that no interruption falls between the two.
    const controller = new AbortController();
    this.#steps.set(id, controller);
    if (signal.aborted) return draft;

    let step = await this.#plan(draft, seat);
    if (step === 'queued') return step;
    if (step.do === 'rest') return 'rest';
    if (this.#needsSlot(step)) seat.use();
    draft.signal = controller.signal;
    // A subtask's turn is its whole run, so it does not wait for the next one to see a change.
    const seesChanges = draft.session.parentId || (!draft.state.turn && draft.hasCommitted);
    if (seesChanges) draft.settings = await settings.of(draft.session);
    try {
      await perform(draft, step);
      if (leadsToModel(draft, step) && seat.request(draft.session, draft.state.turn?.actor.people ?? [])) {
        seat.use();
        // A model call is safe to repeat, so the disk and the model can work at the same time.
        const committing = draft.commit();
        const asking = perform(draft, { do: 'ask' });
        asking.catch(() => undefined);
        await committing;
        step = { do: 'ask' };
        await asking;
      }
      await conclude(draft);
      return draft;
    } catch (error) {
      const wasInterrupted = controller.signal.aborted;
      // Ends whatever the step still has under way, such as a model call whose commit failed.
      controller.abort();
      if (error instanceof StoreUnavailable) throw error;
      return this.#recover(draft, wasInterrupted ? undefined : { step, error }, signal);
    }
  }

  /** Starts again from what was committed. Gives nothing if the session has been deleted. */
  async #recover(spoiled: Draft, fault: Fault | undefined, signal: AbortSignal): Promise<Draft | undefined> {
    const { id, epoch } = spoiled.session;
    const session = await this.#sessions.get(id);
    if (!session) return undefined;
    if (session.epoch !== epoch) throw new Conflict('Another worker has taken the session over.');
    const draft = await this.#open(session, signal);
    if (!fault) return draft;
    const { step, error } = fault;
    draft.conflicts = spoiled.conflicts + 1;
    if (error instanceof Conflict && draft.conflicts <= maxConflicts) return draft;

    if (error instanceof UserError) this.#kernel.log.warn(messageOf(error), { session: id });
    else this.#kernel.log.error('A step failed.', { session: id, step: step.do, error });
    draft.add(recovery(draft, step, error));
    await conclude(draft);
    return draft;
  }
}
