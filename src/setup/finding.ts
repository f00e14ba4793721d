import type { Awaitable } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';

/** A warning is about something that works, though perhaps not as its owner hopes. */
export type Verdict = 'ok' | 'warning' | 'failure';

/** Unless all is well, the text gives cause and cure. */
export interface Finding {
  verdict: Verdict;
  text: string;
}

export const ok = (text: string): Finding => ({ verdict: 'ok', text });
export const warning = (text: string): Finding => ({ verdict: 'warning', text });
export const failure = (text: string): Finding => ({ verdict: 'failure', text });

export type Check = () => Awaitable<Finding[]>;

/** What a check throws is its finding. */
export async function findingsOf(check: Check): Promise<Finding[]> {
  try {
    return await check();
  } catch (error) {
    return [failure(messageOf(error))];
  }
}
