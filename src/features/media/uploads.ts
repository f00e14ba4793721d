// The files that people send. A file is known by its content, so it is stored once however often it comes.

import { createHash } from 'node:crypto';
import { link, mkdir, rename, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Person } from '../../chat.ts';
import type { Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Session } from '../../session/records.ts';
import { type Query, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { KeyedMutex } from '../../util/async.ts';
import { errorCode, UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import type { Text } from '../../util/text.ts';
import { dayMs } from '../../util/time.ts';
import { demandRoom } from '../output/disk.ts';
import { attachmentsFolder, keepPrivately, outputFolder, unshareOutput } from '../output/outputs.ts';

const texts = {
  personFull: (megabytes: number, days: number): Text => ({
    en: `Your files would take more than ${megabytes} MB. Each is freed after ${days} days, or by /clear in its chat. The owner can raise attachments.personMB.`,
    zh: `你的文件合计将超过 ${megabytes} MB。文件会在 ${days} 天后释放，也可以在所在聊天用 /clear 释放。主人可以调高 attachments.personMB。`,
  }),
  chatFull: (megabytes: number, days: number): Text => ({
    en: `This chat's files would take more than ${megabytes} MB. Each is freed after ${days} days, or by /clear. The owner can raise attachments.chatMB.`,
    zh: `本聊天的文件合计将超过 ${megabytes} MB。文件会在 ${days} 天后释放，也可以用 /clear 释放。主人可以调高 attachments.chatMB。`,
  }),
};

const quota = { type: number({ min: 0 }), appliesTo: 'chats' } satisfies Partial<Setting<number>>;

export const personQuota: Setting<number> = {
  ...quota,
  key: 'attachments.personMB',
  default: 100,
  help: {
    en: "Megabytes of one member's attachments that are kept, in all chats together. 0 is no limit",
    zh: '每位成员在所有聊天中合计可保存的附件大小（MB）。0 表示不限',
  },
};

export const chatQuota: Setting<number> = {
  ...quota,
  key: 'attachments.chatMB',
  default: 500,
  help: {
    en: "Megabytes of a chat's attachments past which members can add none. 0 is no limit",
    zh: '一个聊天的附件超过此大小（MB）后，成员不能再添加。0 表示不限',
  },
};

/** `text_bytes` is the size of the text that was taken from the file and saved. `used_at` is null if it never expires. */
export const uploadsTable = `CREATE TABLE errand_uploads (
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  hash TEXT NOT NULL,
  path TEXT NOT NULL,
  person TEXT NOT NULL,
  bytes BIGINT NOT NULL,
  text_bytes BIGINT NOT NULL DEFAULT 0,
  used_at BIGINT,
  PRIMARY KEY (session_id, hash)
);
CREATE INDEX errand_uploads_by_person ON errand_uploads (person);
CREATE INDEX errand_uploads_by_hash ON errand_uploads (hash)`;

const keepUploadsDays = 30;

export interface Upload {
  chat: Session;
  settings: SettingValues;
  /** The file counts against the quota of whoever sent or quoted it here first. */
  person: Person;
  /** This is the same on every attempt, so that a retry replaces the partial file that a crash left. */
  key: string;
  name?: string;
  isDocument: boolean;
  /** The size that the platform announced, which may be wrong. */
  bytes?: number;
  content: AsyncIterable<Uint8Array>;
}

export class Uploads {
  readonly #core: Core;
  /** Files are admitted one at a time, so that two cannot both take the last of a quota. */
  readonly #admissions = new KeyedMutex();

  constructor(core: Core) {
    this.#core = core;
  }

  /** Gives the file's path. Throws a `UserError` if a quota or the disk has no room for it. */
  async keep(upload: Upload): Promise<string> {
    const partial = join(outputFolder(this.#core.config.values.dataDir, upload.chat), stableId('part', upload.key));
    const digest = createHash('sha256');
    let bytes = 0;
    async function* measured(): AsyncGenerator<Uint8Array> {
      for await (const chunk of upload.content) {
        digest.update(chunk);
        bytes += chunk.length;
        yield chunk;
      }
    }
    try {
      await rm(partial, { force: true });
      await this.#refuseEarly(upload);
      await keepPrivately(partial, measured());
      return await this.#admissions.run('', () => this.#admit(upload, partial, digest.digest('hex'), bytes));
    } finally {
      await rm(partial, { force: true });
    }
  }

  async clear(chatId: string): Promise<Change[]> {
    const changes = await this.#drop(sql`SELECT session_id, path FROM errand_uploads WHERE session_id = ${chatId}`);
    await rm(attachmentsFolder(this.#core.config.values.dataDir, chatId), { recursive: true, force: true });
    return changes;
  }

  /** Drops the files that these people sent to a chat, and those with these `names` that others quoted from them. */
  async forget(chatId: string, people: readonly string[], names: readonly string[]): Promise<Change[]> {
    const rows = await this.#core.store.all<{ path: string; person: string }>(
      sql`SELECT path, person FROM errand_uploads WHERE session_id = ${chatId}`,
    );
    const theirs = rows.filter(({ path, person }) => people.includes(person) || names.includes(basename(path)));
    const drops = theirs.map(({ path }) =>
      this.#drop(sql`SELECT session_id, path FROM errand_uploads WHERE path = ${path}`),
    );
    return (await Promise.all(drops)).flat();
  }

  expire(now: number): Promise<Change[]> {
    return this.#drop(
      sql`SELECT session_id, path FROM errand_uploads WHERE used_at < ${now - keepUploadsDays * dayMs}`,
    );
  }

  async #drop(selection: Query): Promise<Change[]> {
    const rows = await this.#core.store.all<{ session_id: string; path: string }>(selection);
    for (const { path } of rows) await rm(path, { force: true });
    return rows.flatMap(({ session_id: id, path }) => [
      sql`DELETE FROM errand_uploads WHERE session_id = ${id} AND path = ${path}`,
      unshareOutput(id, path),
    ]);
  }

  /** Spares the download of a file that cannot fit. One of the same size as a stored file may turn out to be that one. */
  async #refuseEarly(upload: Upload): Promise<void> {
    const { store, config } = this.#core;
    const { chat, bytes } = upload;
    if (!bytes) return;
    await demandRoom(config.values.dataDir, bytes);
    const mayBeKnown = await store.get(
      sql`SELECT hash FROM errand_uploads WHERE session_id = ${chat.id} AND bytes = ${bytes}`,
    );
    if (!mayBeKnown) await this.#demandQuota(upload, bytes);
  }

  async #demandQuota({ chat, person, settings }: Upload, bytes: number): Promise<void> {
    const { store, authority } = this.#core;
    if (authority.isOwner(person)) return;
    const exceeds = async (megabytes: number, sizes: Query): Promise<boolean> =>
      megabytes > 0 && Number((await store.get<{ used: number | null }>(sizes))?.used) + bytes > megabytes * 2 ** 20;
    const [own, shared] = [settings.get(personQuota), settings.get(chatQuota)];
    if (await exceeds(own, sql`SELECT SUM(bytes + text_bytes) AS used FROM errand_uploads WHERE person = ${person.id}`))
      throw new UserError(texts.personFull(own, keepUploadsDays));
    if (
      await exceeds(
        shared,
        sql`SELECT SUM(bytes + text_bytes) AS used FROM errand_uploads WHERE session_id = ${chat.id}`,
      )
    )
      throw new UserError(texts.chatFull(shared, keepUploadsDays));
  }

  async #admit(upload: Upload, partial: string, hash: string, bytes: number): Promise<string> {
    const { store, clock, config, authority } = this.#core;
    const { chat, person, name, isDocument } = upload;
    const copies = await store.all<{ session_id: string; path: string }>(
      sql`SELECT session_id, path FROM errand_uploads WHERE hash = ${hash}`,
    );
    const known = copies.find((copy) => copy.session_id === chat.id);
    if (!known) await this.#demandQuota(upload, bytes);
    const path = known?.path ?? join(attachmentsFolder(config.values.dataDir, chat.id), fileName(hash, name));
    const usedAt = isDocument && authority.isOwner(person) ? null : clock.now();
    // The row comes first, so that a crash leaves no file that nothing counts.
    await store.commit([
      sql`
        INSERT INTO errand_uploads (session_id, hash, path, person, bytes, used_at)
        VALUES (${chat.id}, ${hash}, ${path}, ${person.id}, ${bytes}, ${usedAt})
        ON CONFLICT (session_id, hash)
        DO UPDATE SET used_at = CASE WHEN errand_uploads.used_at IS NULL THEN NULL ELSE excluded.used_at END`,
    ]);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    // Chats share a file through hard links, so each can delete its own.
    await link(copies[0]?.path ?? partial, path).catch((error) =>
      errorCode(error) === 'EEXIST' ? undefined : rename(partial, path),
    );
    return path;
  }
}

/** The sender's name for it is only a hint at the end, so it can neither leave the folder nor replace a file. */
function fileName(hash: string, name = 'file'): string {
  const hint = [...name.replace(/[^\p{L}\p{N}._-]+/gu, '_')].slice(-50).join('');
  return `${hash.slice(0, 16)}-${hint}`;
}

/** Counts the text that was saved from a file against the same quotas as the file. */
export function countText(chatId: string, path: string, bytes: number): Change {
  return sql`UPDATE errand_uploads SET text_bytes = ${bytes} WHERE session_id = ${chatId} AND path = ${path}`;
}
