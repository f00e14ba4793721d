// A preview that is a real message outlives a crash, so its id is kept until it has been taken away.
import { type Address, addressKey } from '../../chat.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';

export const previewsTable = `CREATE TABLE previews (
  chat_key TEXT NOT NULL,
  message_id TEXT NOT NULL,
  platform TEXT NOT NULL,
  address TEXT NOT NULL,
  PRIMARY KEY (chat_key, message_id)
)`;

export interface Posted {
  address: Address;
  messageId: string;
}

export function notePreview({ address, messageId }: Posted): Change {
  return sql`
    INSERT INTO previews (chat_key, message_id, platform, address)
    VALUES (${addressKey(address)}, ${messageId}, ${address.platform}, ${JSON.stringify(address)})
    ON CONFLICT DO NOTHING`;
}

export function forgetPreview({ address, messageId }: Posted): Change {
  return sql`DELETE FROM previews WHERE chat_key = ${addressKey(address)} AND message_id = ${messageId}`;
}

export async function previewsOn(store: Store, platform: string): Promise<Posted[]> {
  const rows = await store.all<{ address: string; message_id: string }>(
    sql`SELECT address, message_id FROM previews WHERE platform = ${platform}`,
  );
  return rows.map((row) => ({ address: JSON.parse(row.address), messageId: row.message_id }));
}
