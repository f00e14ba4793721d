import { isLocal } from '../chat.ts';
import type { Core } from '../core.ts';
import { sql } from '../store/database.ts';
import type { PlatformHealth } from './shapes.ts';

/** The real platforms that any process serves. This process's own connections win, because its news of them is fresher. */
export function platformHealth({ platforms }: Core): PlatformHealth[] {
  const own = platforms.connections.map(({ adapter, health }) => [adapter.platform, health] as const);
  return [...new Map([...platforms.inCluster, ...own])]
    .filter(([platform]) => !isLocal(platform))
    .map(([platform, health]) => ({ platform, ...health }));
}

export async function isHealthy(core: Core): Promise<boolean> {
  const stored = await core.store.get(sql`SELECT 1 AS one`).catch(() => undefined);
  return stored !== undefined && platformHealth(core).every(({ state }) => state !== 'down');
}
