// Files that hold what is too long for a message. A session can read only those that were shared with it.

import { mkdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Permission } from '../../authority/authority.ts';
import { type Origin, unknownOrigin } from '../../session/origin.ts';
import type { Session } from '../../session/records.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { demandRoom, whileThereIsRoom } from './disk.ts';

export const outputsTable = `CREATE TABLE outputs (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  need TEXT NOT NULL,
  PRIMARY KEY (session_id, path)
)`;

/** A session's private folder, which is deleted with it. It may not exist yet. */
export function outputFolder(dataDir: string, { rootId, id }: Pick<Session, 'rootId' | 'id'>): string {
  return join(dataDir, 'output', rootId, id);
}

/** Holds the files that people sent to a chat. Its sessions may read them, whatever their workspace is. */
export function attachmentsFolder(dataDir: string, chatId: string): string {
  return join(outputFolder(dataDir, { rootId: chatId, id: chatId }), 'attachments');
}

/** For text that was meant for the whole chat, so that reading the rest of it takes no rights. */
export const openToAll: Permission = { capability: 'tool:read_output', risk: 'safe' };

/** Lets a session page through a file, with the rights of the call that made it. */
export function shareOutput(readerId: string, path: string, need: Permission, origin = unknownOrigin): Change {
  return sql`
    INSERT INTO outputs (session_id, path, need, origin)
    SELECT id, ${path}, ${JSON.stringify(need)}, ${JSON.stringify(origin)} FROM sessions WHERE id = ${readerId}
    ON CONFLICT DO NOTHING`;
}

/** For a file that takes in new words while it is shared. */
export function setOutputOrigin(path: string, origin: Origin): Change {
  return sql`UPDATE outputs SET origin = ${JSON.stringify(origin)} WHERE path = ${path}`;
}

export function unshareOutput(readerId: string, path: string): Change {
  return sql`DELETE FROM outputs WHERE session_id = ${readerId} AND path = ${path}`;
}

/** The file is whole and on disk, or not there. Throws a `UserError` if it would take the room that the database needs. */
export async function keepPrivately(
  path: string,
  content: string | Uint8Array | AsyncIterable<Uint8Array>,
): Promise<void> {
  const folder = dirname(path);
  const isWhole = typeof content === 'string' || content instanceof Uint8Array;
  await mkdir(folder, { recursive: true, mode: 0o700 });
  if (isWhole) {
    const bytes = Buffer.byteLength(content);
    // Such files are named after their content, so this one is there already, and someone may be reading it.
    if ((await stat(path).catch(() => undefined))?.size === bytes) return;
    await demandRoom(folder, bytes);
  }
  try {
    await writeFile(path, isWhole ? content : whileThereIsRoom(folder, content), { mode: 0o600, flush: true });
  } catch (error) {
    await rm(path, { force: true });
    throw error;
  }
}
