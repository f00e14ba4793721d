// Runs a session until it rests: read the mail, work out the next step, take it, commit.
import { messageOf, UserError } from '../base/errors.ts';
import { Conflict, StoreUnavailable } from '../store/database.ts';
import { turnTexts } from '../texts/turns.ts';
import { Draft } from './draft.ts';
import { interrupted, readInbox } from './inbox.ts';
import type { Kernel } from './kernel.ts';
import { next, type Step } from './next.ts';
import type { Session } from './records.ts';
import type { Sessions } from './sessions.ts';
import { abandon, conclude, leadsToModel, perform, recovery } from './step.ts';
import { keepsCrashing, recordAttempts, Suspects } from './takeover.ts';

/** A step that keeps losing races has a fault, and must not spend the model's time for ever. */
const maxConflicts = 10;

interface Fault {
  step: Step;
  error: unknown;
}

export class Runner {
  readonly #kernel: Kernel;
  readonly #sessions: Sessions;
  readonly #steps = new Map<string, AbortController>();
  readonly #suspects: Suspects;

  constructor(kernel: Kernel, sessions: Sessions) {
    this.#kernel = kernel;
    this.#sessions = sessions;
    this.#suspects = new Suspects(kernel.store);
    kernel.store.on(interrupted, (id) => this.#steps.get(id)?.abort());
  }

  /** Once `signal` aborts, the step in hand is dropped, and whoever runs the session next takes it again. */
  async run(session: Session, signal: AbortSignal): Promise<void> {
    const { id } = session;
    const abortStep = (): void => this.#steps.get(id)?.abort();
    signal.addEventListener('abort', abortStep);
    try {
      let draft = session.busy ? await this.#takeOver(session, signal) : await this.#open(session, signal);
      while (draft && !signal.aborted) {
        const after = await this.#advance(draft, signal);
        if (after === 'rest') return this.#sessions.checkIn(draft.session, draft);
        draft = after;
      }
      // A shutdown is not a crash.
      if (draft?.session.attempts) await this.#kernel.store.commit([recordAttempts(draft.session, 0)]);
    } finally {
      signal.removeEventListener('abort', abortStep);
      this.#steps.delete(id);
    }
  }

  async #open(session: Session, signal: AbortSignal): Promise<Draft> {
    const folded = await this.#sessions.checkOut(session);
    return new Draft(this.#kernel, session, folded, await this.#kernel.settings.of(session), signal);
  }

  async #takeOver(session: Session, signal: AbortSignal): Promise<Draft | undefined> {
    const draft = await this.#open(session, signal);
    return keepsCrashing(session)
      ? this.#giveUp(draft)
      : this.#suspects.attempt(session, () => this.#retake(draft, signal));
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

  async #retake(draft: Draft, signal: AbortSignal): Promise<Draft | undefined> {
    if (signal.aborted) return undefined;
    try {
      await draft.claim();
    } catch (error) {
      // Its parent may have deleted it since it was read.
      if (error instanceof Conflict && !(await this.#sessions.get(draft.session.id))) return undefined;
      throw error;
    }
    const after = await this.#advance(draft, signal);
    return after === 'rest' ? draft : after;
  }

  /** Takes one step, and gives the draft to go on with. */
  async #advance(draft: Draft, signal: AbortSignal): Promise<Draft | 'rest' | undefined> {
    const { store, settings } = this.#kernel;
    const { id } = draft.session;
    // Armed before the mail is read, so that no interruption falls between the two.
    const controller = new AbortController();
    this.#steps.set(id, controller);
    if (signal.aborted) return draft;

    let step = next(draft.state, await readInbox(store, id, draft.now), draft.now);
    if (step.do === 'rest') return 'rest';
    draft.signal = controller.signal;
    if (!draft.state.turn && draft.hasCommitted) draft.settings = await settings.of(draft.session);
    try {
      await perform(draft, step);
      if (leadsToModel(draft, step)) {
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
