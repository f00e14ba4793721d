// One run's hold on a slot. It is taken for a model call, and kept for the tools that the reply calls.
import { addressKey, type Person, placeOf } from '../chat.ts';
import type { Session } from './records.ts';
import type { Slots, Ticket } from './slots.ts';

export class Seat implements Ticket {
  readonly #slots: Slots;
  readonly #isOwner: (person: Person) => boolean;
  #isUsed = false;
  #isNudged = false;
  #wake?: () => void;

  constructor(slots: Slots, isOwner: (person: Person) => boolean) {
    this.#slots = slots;
    this.#isOwner = isOwner;
  }

  /** Says whether it has a slot for these people. Each use queues anew, so that a long turn lets others in. */
  request({ address }: Session, people: readonly Person[]): boolean {
    if (this.#isUsed) this.release();
    const place = placeOf(address) ?? addressKey(address);
    return this.#slots.request(this, { place, person: people[0]?.id ?? place, byOwner: people.some(this.#isOwner) });
  }

  use(): void {
    this.#isUsed = true;
  }

  release(): void {
    this.#isUsed = false;
    this.#slots.release(this);
  }

  granted(): void {
    this.wake();
  }

  /** Ends the wait, or the next one if there is none now. */
  wake(): void {
    this.#isNudged = true;
    this.#wake?.();
  }

  /** Resolves once it has a slot, or there may be something else to do. */
  async wait(): Promise<void> {
    if (!this.#isNudged) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
    }
    this.#isNudged = false;
  }
}
