// Gathers the moments of each tool call into one entry of the timeline, and notes that follow each other likewise.
import type { Moment } from '../../shapes.ts';

export type CallMoment = Extract<Moment, { call: string }>;

export interface CallEntry {
  type: 'tool';
  key: string;
  at: number;
  /** Oldest first. The call itself may lie on a page that is not shown. */
  moments: CallMoment[];
}

export type Entry = CallEntry | Exclude<Moment, CallMoment>;

/** Takes the newest first, as the API gives them, and gives the oldest first. */
export function entriesOf(moments: readonly Moment[]): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, CallEntry>();
  for (const moment of moments.toReversed()) {
    if (!('call' in moment)) {
      const last = entries.at(-1);
      if (moment.type === 'note' && last?.type === 'note')
        entries.splice(-1, 1, { ...last, parts: [...last.parts, ...moment.parts] });
      else if (moment.type !== 'reply' || moment.text.text) entries.push(moment);
      continue;
    }
    // Some providers use the same id in every reply.
    let entry = moment.type === 'call' ? undefined : calls.get(moment.call);
    if (!entry) {
      entry = { type: 'tool', key: moment.key, at: moment.at, moments: [] };
      calls.set(moment.call, entry);
      entries.push(entry);
    }
    entry.moments.push(moment);
  }
  return entries;
}
