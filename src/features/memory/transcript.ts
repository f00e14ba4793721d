// Shows a stretch of a chat in as little room as it can, so that one call of `recall` reads a busy day.
import type { Framed } from '../../session/frame.ts';
import { sum } from '../../util/lists.ts';
import { bytesOf, clipFramed } from '../output/clip.ts';
import type { Found } from './search/search.ts';

const longestMessageBytes = 1000;
/** For the frame round the messages, and the line that says how to go on. */
const spareBytes = 300;

/** Leaves out what the earlier messages already told: the date, and the id that goes with a name. */
export function transcript(rows: readonly Found[]): Framed[] {
  const ids = new Map<string, string>();
  let [lastDay, lastTime] = ['', ''];
  return rows.map(({ message }) =>
    clipFramed(message, longestMessageBytes).replace(
      /^(<message (?:from|own)="[^"]*")( id="[^"]*")? time="([^"]*) (\d\d:\d\d)"/,
      (_, sender: string, id = '', day: string, time: string) => {
        const when = day !== lastDay ? ` time="${day} ${time}"` : time !== lastTime ? ` time="${time}"` : '';
        const opening = `${sender}${ids.get(sender) === id ? '' : id}${when}`;
        ids.set(sender, id);
        [lastDay, lastTime] = [day, time];
        return opening;
      },
    ),
  ) as Framed[];
}

/** Takes as many of the rows as fit, gives them oldest first, and says how to read on. */
export function pageOf(
  rows: readonly Found[],
  most: number,
  bytes: number,
  isForward: boolean,
): { found: Found[]; more?: string } {
  const sizes = transcript(rows.slice(0, most)).map((text) => bytesOf(text) + 1);
  let count = sizes.length;
  for (let used = sum(sizes); count > 1 && used > bytes - spareBytes; ) used -= sizes[--count] ?? 0;
  const found = isForward ? rows.slice(0, count) : rows.slice(0, count).reverse();
  const next = rows[count];
  if (!next) return { found };
  // If the whole page was said at that very time, going on from it would give the same page for ever.
  const step = next.saidAt === rows[0]?.saidAt ? (isForward ? 1 : -1) : 0;
  const time = new Date(next.saidAt + step).toISOString();
  const [which, name] = isForward ? ['later', 'since'] : ['earlier', 'until'];
  return { found, more: `There are ${which} ones. Go on with "${name}": "${time}".` };
}
