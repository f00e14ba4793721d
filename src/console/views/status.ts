// How the bot itself is doing.

import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { type DeadLetter, deadLetters, dismiss, postAgain } from '../../gateway/inbound/dead-letters.ts';
import { deadLetterTexts } from '../../gateway/inbound/texts.ts';
import { failures, retry } from '../../session/outbox.ts';
import { language, model } from '../../session/settings.ts';
import { type Query, sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import { platformHealth } from '../health.ts';
import { NotFound } from '../lookup.ts';
import type { HealthView, Overview } from '../shapes.ts';
import { consoleTexts as texts } from '../texts.ts';

const longestExcerpt = 300;

export const openCards = sql`SELECT COUNT(*) AS n FROM cards`;
export const failedSends = sql`SELECT COUNT(*) AS n FROM outbox WHERE error IS NOT NULL`;
const waitingSends = (platform: string): Query =>
  sql`SELECT COUNT(*) AS n FROM outbox WHERE platform = ${platform} AND error IS NULL`;

export const count = async ({ store }: Core, query: Query): Promise<number> =>
  (await store.get<{ n: number }>(query))?.n ?? 0;

export async function showOverview(core: Core): Promise<Overview> {
  const { global } = core.settings;
  return {
    language: global.get(language),
    model: global.get(model),
    openCards: await count(core, openCards),
    failedDeliveries: await count(core, failedSends),
    deadLetters: await count(core, sql`SELECT COUNT(*) AS n FROM dead_letters`),
    platforms: platformHealth(core),
  };
}

export function platformsOf(core: Core): Promise<HealthView['platforms']> {
  return Promise.all(
    platformHealth(core).map(async (each) => ({ ...each, waiting: await count(core, waitingSends(each.platform)) })),
  );
}

export async function showHealth(core: Core): Promise<HealthView> {
  return {
    platforms: await platformsOf(core),
    failures: (await failures(core.store)).map(({ id, at, address, parcel, error }) => {
      return { id, at, address, error, text: shorten(core.mask(parcel.message.text), longestExcerpt) };
    }),
    deadLetters: (await deadLetters(core.store)).map(({ mail, ...letter }) => ({ ...letter, canRetry: Boolean(mail) })),
    database: core.config.values.database ? 'postgres' : 'sqlite',
    uptimeMs: Math.round(process.uptime() * 1000),
    memoryBytes: process.memoryUsage.rss(),
  };
}

export async function retryDelivery({ store }: Core, id: string): Promise<Handled> {
  const failure = (await failures(store)).find((each) => String(each.id) === id);
  if (!failure) throw new NotFound(id);
  return { reply: texts.retrying, changes: retry(failure) };
}

async function deadLetterWith({ store }: Core, id: string): Promise<DeadLetter> {
  const letter = (await deadLetters(store)).find((each) => String(each.id) === id);
  if (!letter) throw new NotFound(id);
  return letter;
}

export async function dismissDeadLetter(core: Core, id: string): Promise<Handled> {
  return { reply: deadLetterTexts.dismissed, changes: dismiss(await deadLetterWith(core, id)) };
}

export async function retryDeadLetter(core: Core, id: string): Promise<Handled> {
  const changes = postAgain(await deadLetterWith(core, id));
  if (!changes) throw new UserError(deadLetterTexts.cannotRetry);
  return { reply: deadLetterTexts.postedAgain, changes };
}
