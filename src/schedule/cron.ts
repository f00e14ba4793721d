// The library walks a calendar that has no clock changes, and `fromWall` alone decides what those do.
import { messageOf, UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { dayMs, fromWall, hourMs, minuteMs, offsetAt } from '../util/time.ts';

const nickname = /^@(hourly|daily|weekly|monthly|yearly)$/;
const longestGapMs = 2 * hourMs;
/** A 29 February can be eight years away. */
const horizonMs = 8 * 366 * dayMs;

/** The first occurrence after `after`. */
export async function nextOccurrence(cron: string, zone: string, after: number): Promise<number> {
  const { default: parser } = await import('cron-parser');
  const following = (wall: number): number => {
    // From the minute's last second, since the library would otherwise try each of them.
    const currentDate = wall - (wall % minuteMs) + minuteMs - 1000;
    return parser
      .parseExpression(cron, { currentDate, endDate: wall + horizonMs, utc: true })
      .next()
      .getTime();
  };
  // Just after a gap, the times that it skipped are still to come.
  const start = after + Math.min(offsetAt(after, zone), offsetAt(after - longestGapMs, zone));
  let earliest = Infinity;
  for (let wall = following(start); ; wall = following(wall)) {
    const time = fromWall(wall, zone);
    if (time <= after) continue;
    earliest = Math.min(earliest, time);
    // A time that was moved forward may have passed later ones, so those are looked at too.
    if (wall - offsetAt(earliest, zone) >= earliest) return earliest;
  }
}

const badCron = (given: string, problem: string): UserError =>
  new UserError(
    `"${oneLine(given)}" is not a cron expression that can run (${problem}). Give five fields: minute, hour, day of month, month, day of week. "0 9 * * 1-5" is 09:00 on weekdays.`,
  );

/** Gives the expression in its plain spelling, or throws a `UserError` if it is wrong or never comes. */
export async function readCron(given: string, now: number): Promise<string> {
  const spaced = given.normalize('NFKC').replace(/["'`“”‘’]/g, '');
  const tidy = oneLine(spaced, spaced.length).replace(/ ?, ?/g, ',');
  // Sunday is both 0 and 7, and a range can only end at the second.
  const cron = tidy.startsWith('@') ? tidy.toLowerCase() : tidy.toUpperCase().replace(/(?<!SUN)-SUN/g, '-7');
  const fields = cron.split(' ').length;
  if (fields !== 5 && !nickname.test(cron))
    throw badCron(tidy, `it has ${fields} ${fields === 1 ? 'field' : 'fields'}`);
  try {
    await nextOccurrence(cron, 'UTC', now);
    return cron;
  } catch (error) {
    throw badCron(tidy, oneLine(messageOf(error), 100));
  }
}
