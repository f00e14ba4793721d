// A platform may send nothing new until its last events are stored. So an event that is slow to handle, or waits behind
// one that is, is stored as it came. Its handling goes on, and is taken up again after a restart.
import type { Adapter, Inbound } from '../../adapters/adapter.ts';
import { restoreAttachment, type StoredAttachment } from '../../adapters/attachments.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';

export const backlogTable = `CREATE TABLE backlog (
  id SERIAL KEY,
  platform TEXT NOT NULL,
  key TEXT NOT NULL,
  event TEXT NOT NULL,
  UNIQUE (platform, key)
)`;

export function addToBacklog(event: Inbound): Change {
  return sql`
    INSERT INTO backlog (platform, key, event) VALUES (${event.address.platform}, ${event.key}, ${JSON.stringify(event)})
    ON CONFLICT DO NOTHING`;
}

export function takeFromBacklog({ address, key }: Inbound): Change {
  return sql`DELETE FROM backlog WHERE platform = ${address.platform} AND key = ${key}`;
}

/** Oldest first. */
export async function readBacklog(
  store: Store,
  platform: string,
  adapter: () => Adapter | undefined,
): Promise<Inbound[]> {
  const rows = await store.all<{ event: string }>(
    sql`SELECT event FROM backlog WHERE platform = ${platform} ORDER BY id`,
  );
  const restore = (field: string, value: StoredAttachment[]): unknown =>
    field === 'attachments' ? value?.map((each) => restoreAttachment(each, adapter())) : value;
  return rows.map(({ event }) => JSON.parse(event, restore));
}
