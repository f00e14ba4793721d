// Shares out the slots for slow work. A slot is never taken from its holder, so some are kept free for latecomers.
import { addressKey, type Person, placeOf } from '../chat.ts';
import type { Session } from './records.ts';

/** Whom a slot is for. */
export interface Claim {
  /** A group with its topics, or a DM. */
  place: string;
  person: string;
  byOwner: boolean;
}

/** This part of the slots is for owners alone. */
const ownersPart = 1 / 8;
/** How many slots a place and a person may hold for each one that is free. Alone, that is two thirds and one third. */
const heldPerFree = { place: 2, person: 0.5 };

class Tally {
  readonly #counts = new Map<string, number>();

  of(key: string): number {
    return this.#counts.get(key) ?? 0;
  }

  add(key: string, change: number): void {
    const count = this.of(key) + change;
    if (count === 0) this.#counts.delete(key);
    else this.#counts.set(key, count);
  }
}

export class Slots {
  readonly #size: number;
  readonly #held = new Map<Ticket, Claim>();
  /** In the order of arrival. */
  readonly #waiting = new Map<Ticket, Claim>();
  readonly #places = new Tally();
  readonly #people = new Tally();
  #heldByOwners = 0;

  constructor(size: number) {
    this.#size = size;
  }

  /** Says whether the ticket holds a slot now. If not it waits, and asking again keeps its place in the line. */
  request(ticket: Ticket, claim: Claim): boolean {
    if (this.#held.has(ticket)) return true;
    // Whoever is waiting has no room, or would have been let in, so nobody is overtaken here.
    if (this.#hasRoomFor(claim)) this.#grant(ticket, claim);
    else this.#waiting.set(ticket, claim);
    return this.#held.has(ticket);
  }

  /** Gives the ticket's slot back, or takes it out of the line. */
  release(ticket: Ticket): void {
    const claim = this.#held.get(ticket);
    this.#waiting.delete(ticket);
    if (!claim) return;
    this.#held.delete(ticket);
    this.#count(claim, -1);
    for (let next = this.#nextInLine(); next; next = this.#nextInLine()) {
      this.#grant(...next);
      next[0].granted();
    }
  }

  #hasRoomFor({ place, person, byOwner }: Claim): boolean {
    const free = this.#size - this.#held.size;
    const inPlace = this.#places.of(place);
    // One slot beyond the limit covers a pool too small to have a part for owners, and one that an owner's other work fills.
    if (byOwner) return free > 0 || (free === 0 && (inPlace === 0 || this.#heldByOwners === 0));
    const keptBack = Math.max(Math.floor(this.#size * ownersPart) - this.#heldByOwners, 0);
    const open = free - keptBack;
    return inPlace < open * heldPerFree.place && this.#people.of(person) < open * heldPerFree.person;
  }

  /** The place that holds the fewest goes first, then the person who does, then whoever came first. */
  #nextInLine(): [Ticket, Claim] | undefined {
    const compare = (a: Claim, b: Claim): number =>
      this.#places.of(a.place) - this.#places.of(b.place) || this.#people.of(a.person) - this.#people.of(b.person);
    let best: [Ticket, Claim] | undefined;
    for (const entry of this.#waiting) {
      if (this.#hasRoomFor(entry[1]) && (!best || compare(entry[1], best[1]) < 0)) best = entry;
    }
    return best;
  }

  #grant(ticket: Ticket, claim: Claim): void {
    this.#waiting.delete(ticket);
    this.#held.set(ticket, claim);
    this.#count(claim, 1);
  }

  #count({ place, person, byOwner }: Claim, change: number): void {
    this.#places.add(place, change);
    this.#people.add(person, change);
    if (byOwner) this.#heldByOwners += change;
  }
}

export interface Ticket {
  /** Called when it gets the slot that it waited for. */
  granted(): void;
}

/** One run's hold on a slot. It is taken for a model call, and kept for the tools that the reply calls. */
export class SlotHolder implements Ticket {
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
