// A spill is a text that was too long for the model. It is kept in a file for a while,
// so that the model can page through it.

import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Permission } from '../../authority/authority.ts';
import type { Core } from '../../core.ts';
import type { Origin } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { type Query, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { messageOf } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { keepPrivately, outputFolder, shareOutput, unshareOutput } from './outputs.ts';

export const spillsTable = `CREATE TABLE spills (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  path TEXT NOT NULL,
  at BIGINT NOT NULL,
  PRIMARY KEY (session_id, path)
)`;

interface Spill {
  path: string;
  changes: Change[];
}

const folderOf = ({ config }: Core, { session }: Scope): string => outputFolder(config.values.dataDir, session);

const mostBytes = 64 * 2 ** 20;

/** Keeps a session's long texts, or its files with these names, within their limit. The rows of those that go are dropped when they grow old. */
export async function dropOldest(folder: string, names = /^long_\w+\.txt$/): Promise<void> {
  const paths = (await readdir(folder)).filter((name) => names.test(name)).map((name) => join(folder, name));
  // Another call of the same reply may be dropping them too.
  const found = await Promise.allSettled(paths.map(async (path) => ({ path, stats: await stat(path) })));
  const files = found.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
  let bytes = 0;
  for (const { path, stats } of files.sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs)) {
    const isNewest = bytes === 0;
    bytes += stats.size;
    if (bytes > mostBytes && !isNewest) await rm(path, { force: true });
  }
}

/** Returns undefined if the file cannot be written, since that must not undo the work that made the text. */
export async function spill(
  core: Core,
  scope: Scope,
  text: string,
  need: Permission,
  origin: Origin,
): Promise<Spill | undefined> {
  const path = join(folderOf(core, scope), `${stableId('long', JSON.stringify([need, origin]), text)}.txt`);
  try {
    await keepPrivately(path, text);
    await dropOldest(folderOf(core, scope));
  } catch (error) {
    core.log.warn(`A long output could not be saved: ${messageOf(error)}`);
    return undefined;
  }
  return { path, changes: shareForAWhile(scope, path, need, origin) };
}

/** Shares a file, and has it deleted when it has grown old or the chat is cleared. */
export function shareForAWhile({ session, now }: Scope, path: string, need: Permission, origin?: Origin): Change[] {
  return [recordSpill(session.id, path, now), shareOutput(session.id, path, need, origin)];
}

/** Has a file deleted when it has grown old or the chat is cleared, without letting a model read it. */
export function recordSpill(sessionId: string, path: string, now: number): Change {
  return sql`
    INSERT INTO spills (session_id, path, at) VALUES (${sessionId}, ${path}, ${now})
    ON CONFLICT (session_id, path) DO UPDATE SET at = excluded.at`;
}

/** Finds the spill that the end of a text names, so that a text which was cut before is not saved again. */
export function spillIn(core: Core, scope: Scope, text: string): Spill | undefined {
  const name = /(long_\w+\.txt)(?:"}]|<\/notice>)$/.exec(text.slice(-64))?.[1];
  const path = name && join(folderOf(core, scope), name);
  return path && text.includes(path) ? { path, changes: [] } : undefined;
}

/** Deletes the files of the rows that a query selects. */
export async function dropSpills({ store }: Core, selection: Query): Promise<Change[]> {
  const rows = await store.all<{ session_id: string; path: string }>(selection);
  for (const { path } of rows) await rm(path, { force: true });
  return rows.flatMap(({ session_id: id, path }) => [
    sql`DELETE FROM spills WHERE session_id = ${id} AND path = ${path}`,
    unshareOutput(id, path),
  ]);
}

/** Ends an excerpt with a note that tells the model how to read the rest. */
export const withSpillNote = (preview: string, bytes: number, path: string | undefined, offset?: number): string =>
  `${preview}\n\n[Cut from ${bytes} bytes. ${path ? `For the rest: read_output ${JSON.stringify({ path, offset })}` : 'The rest could not be saved.'}]`;

/** The path in the note that ends such an excerpt. Any text can end with a forged one. */
export function spillNamedIn(excerpt: string): string | undefined {
  const path = /\n\[Cut from \d+ bytes\. For the rest: read_output \{"path":("(?:[^"\\\p{Cc}]|\\["\\])*")\}\]$/u.exec(
    excerpt,
  )?.[1];
  return path && JSON.parse(path);
}
