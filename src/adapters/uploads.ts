import { minuteMs } from '../util/time.ts';

/** When an upload counts as hung. The largest file that any platform takes needs this long at 700 kbit/s. */
export const uploadDeadlineMs = 10 * minuteMs;
