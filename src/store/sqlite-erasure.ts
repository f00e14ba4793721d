// Takes erased rows out of SQLite's files. `secure_delete` zeroes a row where it lies, which leaves two kinds of copy:
// older pages in the write-ahead log, and now and then a scrap in the unused part of a page that the row once left.
import type Sqlite from 'better-sqlite3';
import { hourMs } from '../util/time.ts';

/** Rebuilding holds up everything else. Up to this size it takes a fraction of a second. */
const smallBytes = 16 * 2 ** 20;
/** After a rebuild, a small file is left alone for this many times as long as the rebuild took. */
const cooldownFactor = 20;
/** A larger file is rebuilt only after this long without a commit. */
const quietMs = 30_000;
const largeCooldownMs = 6 * hourMs;
const retryMs = 2000;

export class Eraser {
  readonly #db: Sqlite.Database;
  #committedAt = performance.now();
  #coolsDownUntil = 0;
  #timer?: NodeJS.Timeout;

  /** Finishes what a crash interrupted. */
  constructor(db: Sqlite.Database) {
    this.#db = db;
    // A file without `auto_vacuum` is new, or is from before rows were zeroed and still holds what was deleted.
    if (this.#read('auto_vacuum') === 0) {
      db.exec('PRAGMA auto_vacuum = INCREMENTAL');
      this.#attempt(() => this.#rebuild());
    }
    this.#finish();
  }

  /** Records that a rebuild is due. Call it in the transaction that erases, so that a crash keeps both or neither. */
  mark(): void {
    this.#db.exec('PRAGMA user_version = 1');
  }

  committed(erased: boolean): void {
    this.#committedAt = performance.now();
    if (!erased) return;
    this.#finish();
    // The same commit may have queued messages that repeat the words, such as the last edit of a card.
    this.#finishLater();
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #finish(): void {
    const isDone = this.#attempt(() => {
      if (this.#isMarked() && this.#mayRebuild()) this.#attempt(() => this.#rebuild());
      this.#db.exec('PRAGMA incremental_vacuum');
      return this.#emptyLog() && !this.#isMarked();
    });
    if (!isDone) this.#finishLater();
  }

  #finishLater(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      this.#finish();
    }, retryMs).unref();
  }

  /** A full disk must not fail a commit that has been made. The mark stays, so the work is tried again. */
  #attempt<T>(work: () => T): T | undefined {
    try {
      if (this.#db.inTransaction) this.#db.exec('COMMIT');
      return work();
    } catch {
      return undefined;
    }
  }

  #mayRebuild(): boolean {
    const now = performance.now();
    return now >= this.#coolsDownUntil && (this.#isSmall() || now - this.#committedAt >= quietMs);
  }

  #rebuild(): void {
    const [startedAt, isSmall] = [performance.now(), this.#isSmall()];
    try {
      // The copy of a large file would not fit in memory.
      this.#db.exec(`PRAGMA temp_store = ${isSmall ? 'MEMORY' : 'FILE'}; VACUUM; PRAGMA user_version = 0`);
    } finally {
      const now = performance.now();
      this.#coolsDownUntil = now + (isSmall ? (now - startedAt) * cooldownFactor : largeCooldownMs);
      this.#db.exec('PRAGMA temp_store = MEMORY');
    }
  }

  /** Gives up at once if another program, such as a backup, is still reading the old pages. */
  #emptyLog(): boolean {
    const timeoutMs = this.#read('busy_timeout');
    this.#db.exec('PRAGMA busy_timeout = 0');
    try {
      return this.#read('wal_checkpoint(TRUNCATE)') === 0;
    } finally {
      this.#db.exec(`PRAGMA busy_timeout = ${timeoutMs}`);
    }
  }

  #isMarked(): boolean {
    return this.#read('user_version') !== 0;
  }

  #isSmall(): boolean {
    return (this.#read('page_count') - this.#read('freelist_count')) * this.#read('page_size') <= smallBytes;
  }

  #read(pragma: string): number {
    return this.#db.pragma(pragma, { simple: true }) as number;
  }
}
