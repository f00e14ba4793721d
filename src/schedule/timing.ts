// From a call's arguments to when a schedule runs. Pinning comes first, so a card shows exact times.

import type { Scope } from '../session/hooks.ts';
import { timezone } from '../session/settings.ts';
import { UserError } from '../util/errors.ts';
import { dayMs } from '../util/time.ts';
import { nextOccurrence, readCron } from './cron.ts';
import { schedulePrompts as prompts } from './prompts.ts';
import type { Schedule } from './records.ts';
import { exactTime, readTime, readZone } from './times.ts';

export const lifetimeDays = 7;
export const lifetimeMs = lifetimeDays * dayMs;

export interface When {
  at?: string;
  cron?: string;
  recurring?: boolean;
  until?: string;
  timezone?: string;
}

type Timing = Pick<Schedule, 'rule' | 'zone' | 'nextAt' | 'endsAt'>;

function pinTime(field: 'at' | 'until', given: string, zone: string, now: number): string {
  const time = readTime(field, given, zone, now);
  if (time <= now) throw new UserError(prompts.past(field, time, now, zone));
  return exactTime(time, zone);
}

async function pinEnd(cron: string, until: string | undefined, zone: string, now: number): Promise<string> {
  if (until) return /^never$/i.test(until) ? 'never' : pinTime('until', until, zone, now);
  const second = await nextOccurrence(cron, zone, await nextOccurrence(cron, zone, now));
  if (second > now + lifetimeMs) throw new UserError(prompts.needsUntil(lifetimeDays));
  return exactTime(now + lifetimeMs, zone);
}

/** Checks the arguments, and replaces all that depends on the moment or the settings. */
export async function pinWhen(when: When, { settings, now }: Scope): Promise<When> {
  const zone = readZone(when.timezone || settings.get(timezone));
  if (Boolean(when.at) === Boolean(when.cron)) throw new UserError(prompts.atOrCron);
  if (when.at) {
    if (when.recurring) throw new UserError(prompts.atIsOnce);
    return { at: pinTime('at', when.at, zone, now), timezone: zone };
  }
  const cron = await readCron(when.cron ?? '', now);
  if (when.recurring === false) return { at: exactTime(await nextOccurrence(cron, zone, now), zone), timezone: zone };
  const pinned = { cron, until: await pinEnd(cron, when.until, zone, now), timezone: zone };
  await timingOf(pinned, now);
  return pinned;
}

/** Takes what `pinWhen` gave. */
export function endOf({ until = 'never', timezone: zone = '' }: When, now: number): number | undefined {
  return until === 'never' ? undefined : readTime('until', until, zone, now);
}

/** Takes what `pinWhen` gave. A time that passed while its card was open is due at once. */
export async function timingOf(when: When, now: number): Promise<Timing> {
  const { at = '', cron, timezone: zone = '' } = when;
  if (!cron) return { rule: { type: 'once' }, zone, nextAt: readTime('at', at, zone, now) };
  const nextAt = await nextOccurrence(cron, zone, now);
  const endsAt = endOf(when, now);
  if (endsAt !== undefined && nextAt > endsAt) throw new UserError(prompts.endsTooSoon(nextAt, zone));
  return { rule: { type: 'cron', cron }, zone, nextAt, endsAt };
}

/** The run after `now`, however many were missed. Gives nothing where the rule sets none. */
export async function runAfter({ rule, zone, createdAt }: Schedule, now: number): Promise<number | undefined> {
  if (rule.type === 'cron') return nextOccurrence(rule.cron, zone, now);
  return rule.type === 'interval' ? now + rule.everyMs - ((now - createdAt) % rule.everyMs) : undefined;
}
