// The figures of the health and usage views, in Prometheus's text format.
import type { Core } from '../../core.ts';
import { spentToday, totalsByModel } from '../../features/usage/ledger.ts';
import { type Query, sql } from '../../store/database.ts';
import { count, failedSends, openCards, platformsOf } from './status.ts';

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
  const spent = totalsByModel(await spentToday(core, core.clock.now()));
  const counted = async (name: string, help: string, query: Query): Promise<string> =>
    gauge(`errand_${name}`, help, await count(core, query));
  const tokens = spent.flatMap(({ model, input, output, cacheRead, cacheWrite }) =>
    Object.entries({ input, output, cache_read: cacheRead, cache_write: cacheWrite }).map(
      ([type, value]): Sample => [{ model, type }, value],
    ),
  );
  return [
    gauge(
      'errand_platform_up',
      'Whether the platform is connected.',
      platforms.map(({ platform, state }) => [{ platform }, Number(state === 'up')]),
    ),
    gauge(
      'errand_outbox_waiting',
      'Messages still to be sent.',
      platforms.map(({ platform, waiting }) => [{ platform }, waiting]),
    ),
    await counted('outbox_failed', 'Messages that could not be delivered.', failedSends),
    await counted('sessions', 'Stored chats, subtasks and workflow runs.', sql`SELECT COUNT(*) AS n FROM sessions`),
    await counted(
      'sessions_busy',
      'Sessions in the middle of a step.',
      sql`SELECT COUNT(*) AS n FROM sessions WHERE busy = 1`,
    ),
    await counted(
      'subtasks_active',
      'Subtasks that are running.',
      sql`SELECT COUNT(*) AS n FROM subtasks WHERE status = 'active'`,
    ),
    await counted('jobs_running', 'Shell jobs and monitors that are running.', sql`SELECT COUNT(*) AS n FROM jobs`),
    await counted('schedules', 'Cron jobs, loops and reminders.', sql`SELECT COUNT(*) AS n FROM schedules`),
    await counted('cards_open', 'Approvals and questions that await an answer.', openCards),
    gauge(
      'errand_model_calls_today',
      'Model calls since midnight in each chat.',
      spent.map(({ model, calls }) => [{ model }, calls]),
    ),
    gauge('errand_tokens_today', 'Tokens since midnight in each chat. Input includes the cache.', tokens),
    gauge('process_resident_memory_bytes', 'Resident memory of this process.', process.memoryUsage.rss()),
    gauge('process_start_time_seconds', 'When this process started.', Math.round(performance.timeOrigin / 1000)),
  ].join('');
}
