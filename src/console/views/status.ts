// How the bot itself is doing: the overview, the health view, and the same figures in Prometheus's text format.
import type { Address } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { spentToday, totalsBy } from '../../features/usage/totals.ts';
import { type DeadLetter, deadLetters, dismiss, postAgain } from '../../gateway/inbound/dead-letters.ts';
import { dismissFailure, type Failure, failures, retry } from '../../session/outbox.ts';
import { language, model } from '../../session/settings.ts';
import { type Query, sql, sqlAfter } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import { platformHealth } from '../health.ts';
import { chatNamed, NotFound } from '../lookup.ts';
import { ownNames } from '../places.ts';
import type { DelayedChat, HealthView, Named, Overview } from '../shapes.ts';

const texts = {
  dismissed: { en: 'Dismissed.', zh: '已移除。' },
  postedAgain: { en: 'It is being tried again.', zh: '正在重试。' },
  cannotRetry: {
    en: 'Too little of it was kept to try it again. Its sender has to repeat it.',
    zh: '保留的内容不足以重试，需要发送者重新发送。',
  },
  retrying: { en: 'It is being sent again.', zh: '正在重新发送。' },
};

const longestExcerpt = 300;
const mostDelays = 200;

/** A query for `count`, given what follows its FROM. */
export const rowsOf = sqlAfter('SELECT COUNT(*) AS n FROM');

export const count = async ({ store }: Core, query: Query): Promise<number> =>
  (await store.get<{ n: number }>(query))?.n ?? 0;

const openCards = rowsOf`cards`;
const failedSends = rowsOf`outbox WHERE error IS NOT NULL`;
const delayedChats = rowsOf`(SELECT DISTINCT chat_key FROM outbox WHERE delayed_at IS NOT NULL AND error IS NULL) AS chats`;
const waitingSends = (platform: string): Query => rowsOf`outbox WHERE platform = ${platform} AND error IS NULL`;

export async function showOverview(core: Core): Promise<Overview> {
  const { global } = core.settings;
  return {
    language: global.get(language),
    model: global.get(model),
    openCards: await count(core, openCards),
    failedDeliveries: await count(core, failedSends),
    delayedChats: await count(core, delayedChats),
    deadLetters: await count(core, rowsOf`errand_dead_letters`),
    platforms: platformHealth(core),
    ownNames,
  };
}

function platformsOf(core: Core): Promise<HealthView['platforms']> {
  return Promise.all(
    platformHealth(core).map(async (each) => ({ ...each, waiting: await count(core, waitingSends(each.platform)) })),
  );
}

/** One line to a chat, with the cause that holds up its oldest message. */
async function delaysOf({ store }: Core): Promise<Omit<DelayedChat, 'chat'>[]> {
  const rows = await store.records<Omit<DelayedChat, 'chat' | 'address'> & { address: string }>(sql`
    SELECT address, delayed_at AS at, delay_cause AS error,
      (SELECT COUNT(*) FROM outbox WHERE chat_key = o.chat_key AND error IS NULL) AS waiting
    FROM outbox o
    WHERE id IN (SELECT MIN(id) FROM outbox WHERE delayed_at IS NOT NULL AND error IS NULL GROUP BY chat_key)
    ORDER BY id LIMIT ${mostDelays}`);
  return rows.map((row) => ({ ...row, address: JSON.parse(row.address) }));
}

function withChats<Row extends { address: Address }>(core: Core, rows: Row[]): Promise<(Row & { chat: Named })[]> {
  return Promise.all(rows.map(async (row) => ({ ...row, chat: await chatNamed(core, row.address) })));
}

export async function showHealth(core: Core): Promise<HealthView> {
  const failed = (await failures(core.store)).map(({ id, at, address, parcel, error }) => {
    return { id, at, address, error, text: shorten(core.mask(parcel.message.text), longestExcerpt) };
  });
  const dead = (await deadLetters(core.store)).map(({ mail, ...letter }) => ({ ...letter, canRetry: Boolean(mail) }));
  return {
    platforms: await platformsOf(core),
    delays: await withChats(core, await delaysOf(core)),
    failures: await withChats(core, failed),
    deadLetters: await withChats(core, dead),
    database: core.config.values.database ? 'postgres' : 'sqlite',
    uptimeMs: Math.round(process.uptime() * 1000),
    memoryBytes: process.memoryUsage.rss(),
  };
}

async function failureWith({ store }: Core, id: string): Promise<Failure> {
  const failure = (await failures(store)).find((each) => String(each.id) === id);
  if (!failure) throw new NotFound(id);
  return failure;
}

export async function retryDelivery(core: Core, id: string): Promise<Handled> {
  return { reply: texts.retrying, changes: retry(await failureWith(core, id)) };
}

export async function dismissDelivery(core: Core, id: string): Promise<Handled> {
  return { reply: texts.dismissed, changes: [dismissFailure(await failureWith(core, id))] };
}

async function deadLetterWith({ store }: Core, id: string): Promise<DeadLetter> {
  const letter = (await deadLetters(store)).find((each) => String(each.id) === id);
  if (!letter) throw new NotFound(id);
  return letter;
}

export async function dismissDeadLetter(core: Core, id: string): Promise<Handled> {
  return { reply: texts.dismissed, changes: dismiss(await deadLetterWith(core, id)) };
}

export async function retryDeadLetter(core: Core, id: string): Promise<Handled> {
  const changes = postAgain(await deadLetterWith(core, id));
  if (!changes) throw new UserError(texts.cannotRetry);
  return { reply: texts.postedAgain, changes };
}

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

function gauge(name: string, help: string, samples: number | readonly Sample[]): string {
  const quoted = (value: string): string => `"${value.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;
  const lines = (typeof samples === 'number' ? [[{}, samples] as Sample] : samples).map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}=${quoted(text)}`);
    return `${name}${pairs.length > 0 ? `{${pairs.join(',')}}` : ''} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} gauge\n${lines.join('')}`;
}

export async function showMetrics(core: Core): Promise<string> {
  const platforms = await platformsOf(core);
  const spent = totalsBy('model', await spentToday(core, core.clock.now()));
  const counted = async (name: string, help: string, query: Query): Promise<string> =>
    gauge(`errand_${name}`, help, await count(core, query));
  const up = platforms.map(({ platform, state }): Sample => [{ platform }, Number(state === 'up')]);
  const waiting = platforms.map(({ platform, waiting }): Sample => [{ platform }, waiting]);
  const calls = spent.map(({ model, calls }): Sample => [{ model }, calls]);
  const tokens = spent.flatMap(({ model, input, output, cacheRead, cacheWrite }) =>
    Object.entries({ input, output, cache_read: cacheRead, cache_write: cacheWrite }).map(
      ([type, value]): Sample => [{ model, type }, value],
    ),
  );
  return [
    gauge('errand_platform_up', 'Whether the platform is connected.', up),
    gauge('errand_outbox_waiting', 'Messages still to be sent.', waiting),
    await counted('outbox_failed', 'Messages that could not be delivered.', failedSends),
    await counted('sessions', 'Stored chats, subtasks and workflow runs.', rowsOf`sessions`),
    await counted('sessions_busy', 'Sessions in the middle of a step.', rowsOf`sessions WHERE busy = 1`),
    await counted(
      'subtasks_active',
      'Subtasks that are running.',
      rowsOf`errand_work WHERE status = 'active' AND kind = 'subtask'`,
    ),
    await counted('jobs_running', 'Shell jobs and monitors that are running.', rowsOf`jobs`),
    await counted('schedules', 'Cron jobs, loops and reminders.', rowsOf`schedules`),
    await counted('cards_open', 'Approvals and questions that await an answer.', openCards),
    gauge('errand_model_calls_today', 'Model calls since midnight in each chat.', calls),
    gauge('errand_tokens_today', 'Tokens since midnight in each chat. Input includes the cache.', tokens),
    gauge('process_resident_memory_bytes', 'Resident memory of this process.', process.memoryUsage.rss()),
    gauge('process_start_time_seconds', 'When this process started.', Math.round(performance.timeOrigin / 1000)),
  ].join('');
}
