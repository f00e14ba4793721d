// Downloads happen after their message is stored, in the process that holds the platform, and never block a session.

import { restoreAttachment, type StoredAttachment } from '../../adapters/attachments.ts';
import { healthChanged } from '../../adapters/platforms.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { type Incoming, platformServed } from '../../feature.ts';
import { hasWords } from '../../gateway/inbound/framing.ts';
import { isAddressed } from '../../gateway/inbound/trigger.ts';
import { type Input, isWaiting, post } from '../../session/inbox.ts';
import { Conflict, guarded, sql } from '../../store/database.ts';
import { type Change, topic } from '../../store/store.ts';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { type PendingMessage, readFiles } from './attachments.ts';
import { attachmentsOf, downloadAll, type Offered } from './download.ts';
import { forgetPosted, takePosted } from './posted.ts';
import type { Uploads } from './uploads.ts';

export const downloadsTable = `CREATE TABLE errand_downloads (
  id SERIAL KEY,
  session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
  platform TEXT NOT NULL,
  key TEXT NOT NULL,
  download TEXT NOT NULL,
  UNIQUE (session_id, key)
)`;

interface Download<File = Offered> {
  chatId: string;
  person: Person;
  /** This field's name is stored in the database. */
  job: Omit<PendingMessage, 'files'>;
  attachments: File[];
}

const retryMs = 2000;

/** Carries the adapter's own `download` functions, which cannot be stored. */
const downloadQueued = topic<Download>('media.download', 'local');

/** The message takes its place in the inbox at once, and is completed there when its files have been read. */
export async function postWithAttachments(core: Core, incoming: Incoming, input: Input): Promise<Change[] | undefined> {
  const { chat, message, person } = incoming;
  const { address, quote } = message;
  const sent = attachmentsOf(incoming);
  const mayMeanEarlier = sent.length === 0 && address.type === 'group' && !message.unreadable && isAddressed(incoming);
  const earlier = mayMeanEarlier ? await takePosted(core, incoming) : undefined;
  const attachments = earlier?.files ?? sent;
  if (attachments.length === 0) return undefined;
  const key = `attachments:${message.key}`;
  const download = {
    chatId: chat.id,
    person,
    job: { key, input, hasWords: mayMeanEarlier || hasWords(message) },
    attachments,
  };
  return [
    ...post(chat.id, { ...input, incomplete: true }, { key }),
    sql`
      INSERT INTO errand_downloads (session_id, platform, key, download)
      VALUES (${chat.id}, ${chat.address.platform}, ${key}, ${JSON.stringify(download)})`,
    downloadQueued(download),
    ...(earlier?.changes ?? forgetPosted({ address, ids: quote ? [quote.id] : [] })),
  ];
}

export class Fetcher {
  readonly #core: Core;
  readonly #uploads: Uploads;
  /** Downloads queue for each person, so a stalled one delays nobody else and many chats do not multiply her disk use. */
  readonly #mutex = new KeyedMutex();
  readonly #begun = new Set<string>();
  readonly #stopped = new AbortController();
  /** These end the listeners and the timers. */
  #cleanups = new Set<() => void>();

  constructor(core: Core, uploads: Uploads) {
    this.#core = core;
    this.#uploads = uploads;
  }

  start(): void {
    const { store, platforms } = this.#core;
    this.#cleanups = new Set([
      store.on(downloadQueued, (download) => this.#begin(download)),
      store.on(healthChanged, ({ platform, health }) => health.state === 'up' && void this.#resume(platform)),
      // If the adapter cannot fetch a file again, its sender is told so without waiting for the platform to be up.
      store.on(platformServed, (platform) => platforms.adapter(platform)?.download || void this.#resume(platform)),
    ]);
  }

  /** What is under way stays stored, for whoever serves the platform next. */
  stop(): void {
    for (const cleanup of this.#cleanups) cleanup();
    this.#stopped.abort();
  }

  /** Takes up what a restart, or another process, left unfinished. */
  async #resume(platform: string): Promise<void> {
    const { store, platforms } = this.#core;
    const adapter = platforms.adapter(platform);
    if (!adapter) return;
    try {
      const rows = await store.all<{ download: string }>(
        sql`SELECT download FROM errand_downloads WHERE platform = ${platform} ORDER BY id`,
      );
      for (const row of rows) {
        const stored: Download<StoredAttachment> = JSON.parse(row.download);
        this.#begin({ ...stored, attachments: stored.attachments.map((each) => restoreAttachment(each, adapter)) });
      }
    } catch (error) {
      this.#retry(error, () => void this.#resume(platform));
    }
  }

  #begin(download: Download): void {
    const { chatId, person, job } = download;
    const id = `${chatId} ${job.key}`;
    if (this.#begun.has(id)) return;
    this.#begun.add(id);
    void this.#mutex
      .run(person.id, () => this.#fetch(download))
      // A conflict means that another process has finished it, or that its chat is gone.
      .catch((error) => error instanceof Conflict || this.#retry(error, () => this.#begin(download)))
      .finally(() => this.#begun.delete(id));
  }

  async #fetch({ chatId, person, job, attachments }: Download): Promise<void> {
    const core = this.#core;
    const { signal } = this.#stopped;
    const chat = signal.aborted ? undefined : await core.sessions.get(chatId);
    if (!chat) return;
    // A message that was withdrawn meanwhile needs no files.
    const isWanted = await isWaiting(core.store, chatId, job.key);
    const origin = { chat, person, key: job.key, settings: await core.settings.of(chat) };
    const files = isWanted ? await downloadAll(core, this.#uploads, origin, attachments, signal) : undefined;
    // Whoever has taken the platform over fetches them again.
    if (signal.aborted || !core.platforms.adapter(chat.address.platform)) return;
    await core.store.commit([
      guarded`DELETE FROM errand_downloads WHERE session_id = ${chatId} AND key = ${job.key}`,
      ...(files ? post(chatId, { ...readFiles.mail({ ...job, files }), completes: job.key }) : []),
    ]);
  }

  #retry(error: unknown, again: () => void): void {
    const { clock, log } = this.#core;
    if (this.#stopped.signal.aborted) return;
    log.warn(`Attachments will be fetched again: ${messageOf(error)}`);
    const cancel = clock.at(clock.now() + retryMs, () => {
      this.#cleanups.delete(cancel);
      again();
    });
    this.#cleanups.add(cancel);
  }
}
