// What Errand queued for the platform, and what the platform got.
import type { Fleet } from '../test/cluster/fleet.ts';
import { marksIn } from './workload.ts';

export interface Send {
  room: string;
  marks: string[];
  /** When it was queued. */
  at: number;
}

/** A time in which a send may have lost its receipt. */
interface Gap {
  from: number;
  to: number;
  /** Absent if it touched every chat. */
  room?: string;
}

/** A reply that is recorded twice would look like one that is sent twice, so a trigger copies each as it is queued. */
const copyQueuedSends = {
  sqlite: [
    'CREATE TABLE queued (address TEXT, parcel TEXT, at REAL)',
    `CREATE TRIGGER queueing AFTER INSERT ON outbox
      BEGIN INSERT INTO queued VALUES (NEW.address, NEW.parcel, unixepoch('subsec') * 1000); END`,
  ],
  postgres: [
    'CREATE TABLE queued (address TEXT, parcel TEXT, at NUMERIC DEFAULT extract(epoch FROM now()) * 1000)',
    `CREATE FUNCTION queue() RETURNS trigger LANGUAGE plpgsql
      AS 'BEGIN INSERT INTO queued VALUES (NEW.address, NEW.parcel); RETURN NEW; END'`,
    'CREATE TRIGGER queueing AFTER INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION queue()',
  ],
};

export const keyOf = ({ room, marks }: Omit<Send, 'at'>): string => [room, ...marks].join(' ');

export class Sends {
  readonly #gaps: Gap[] = [];
  /** When the platform got each send, by its key. */
  readonly #arrivals = new Map<string, number[]>();

  private constructor(readonly fleet: Fleet) {
    fleet.platform.onChange((room, { text, edits }) => {
      const key = keyOf({ room: room.id, marks: marksIn(text) });
      if (edits === 0) this.#arrivals.set(key, [...(this.#arrivals.get(key) ?? []), performance.now()]);
    });
  }

  /** Errand must have made its tables by now. */
  static async watch(fleet: Fleet): Promise<Sends> {
    for (const query of copyQueuedSends[fleet.options.database ? 'postgres' : 'sqlite']) await fleet.rows(query);
    return new Sends(fleet);
  }

  /** Notes a fault that may part a send from its receipt, in one room or in all. Gives the function that ends it. */
  gap(room?: string): () => void {
    const gap = { from: performance.now(), to: Infinity, room };
    this.#gaps.push(gap);
    return () => {
      gap.to = performance.now();
    };
  }

  /** Those with a mark in them. */
  async queued(): Promise<Send[]> {
    const rows = await this.fleet.rows<{ address: string; parcel: string; at: number }>('SELECT * FROM queued');
    return rows.flatMap(({ address, parcel, at }) => {
      const { action, message } = JSON.parse(parcel);
      const marks = marksIn(message.text);
      return action === 'send' && marks.length > 0 ? { room: JSON.parse(address).chat, marks, at } : [];
    });
  }

  /** How often each queued send arrived. A gap excuses one repeat in each room, of a send that came before its end. */
  arrivals(queued: ReadonlyMap<string, number>): { key: string; arrived: number; excused: number }[] {
    const spent = new Set<string>();
    return [...queued].map(([key, times]) => {
      const [room] = key.split(' ');
      const arrivals = this.#arrivals.get(key) ?? [];
      let excused = 0;
      for (let again = 1; again < arrivals.length && arrivals.length - excused > times; again++) {
        const [before = 0, after = 0] = arrivals.slice(again - 1);
        const index = this.#gaps.findIndex(
          (gap, index) =>
            (gap.room ?? room) === room && gap.from <= after && gap.to >= before && !spent.has(`${index} ${room}`),
        );
        if (index < 0) continue;
        spent.add(`${index} ${room}`);
        excused++;
      }
      return { key, arrived: arrivals.length, excused };
    });
  }
}
