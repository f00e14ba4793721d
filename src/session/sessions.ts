// Finding, reading, creating and deleting sessions. Running them is the runner's job.

import { LRUCache } from 'lru-cache';
import { type Address, addressKey } from '../chat.ts';
import { erasing, type Query } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import type { Json } from '../util/json.ts';
import { collect } from './combine.ts';
import { interrupted } from './inbox.ts';
import { type Folded, loadState, seed } from './journal.ts';
import type { Kernel } from './kernel.ts';
import { fromRow, insertSession, type Session, type SessionRow, selectSessions, sessionChanged } from './records.ts';
import type { Scope } from './scope.ts';
import type { SessionEvent, SessionState } from './state.ts';

const cacheBytes = 8 * 2 ** 20;
const entryOverheadBytes = 2048;
/** More sessions than this would fit only if they were small, and a small one is quick to load again. */
const cachedSessions = 500;

const versionOf = ({ createdAt, epoch }: Session): string => `${createdAt}.${epoch}`;

export class Sessions {
  readonly #kernel: Pick<Kernel, 'store' | 'settings' | 'features' | 'log'>;
  readonly #cache = new LRUCache<string, Folded & { version: string }>({
    max: cachedSessions,
    maxSize: cacheBytes,
    sizeCalculation: ({ bytes }) => Math.min(bytes + entryOverheadBytes, cacheBytes),
  });

  constructor(kernel: Pick<Kernel, 'store' | 'settings' | 'features' | 'log'>) {
    this.#kernel = kernel;
  }

  /** Takes a query made with `selectSessions`. */
  async select(query: Query): Promise<Session[]> {
    return (await this.#kernel.store.all<SessionRow>(query)).map(fromRow);
  }

  async get(id: string): Promise<Session | undefined> {
    return (await this.select(selectSessions`WHERE s.id = ${id}`))[0];
  }

  async chatAt(address: Address): Promise<Session | undefined> {
    return (await this.select(selectSessions`WHERE s.chat_key = ${addressKey(address)}`))[0];
  }

  children(id: string): Promise<Session[]> {
    return this.select(selectSessions`WHERE s.parent_id = ${id} ORDER BY s.created_at, s.id`);
  }

  /** The session and all of its descendants, the shallowest first. */
  subtree(id: string): Promise<Session[]> {
    return this.select(selectSessions`
      WHERE s.id IN (
        WITH RECURSIVE tree (id) AS (
          SELECT id FROM sessions WHERE id = ${id}
          UNION ALL SELECT child.id FROM sessions child JOIN tree ON child.parent_id = tree.id
        ) SELECT id FROM tree
      ) ORDER BY s.depth, s.created_at`);
  }

  /** The session, its parent, and so on up to the chat. */
  async lineage(session: Session): Promise<Session[]> {
    const parent = session.parentId ? await this.get(session.parentId) : undefined;
    return [session, ...(parent ? await this.lineage(parent) : [])];
  }

  /** Its committed state, to read at once and not to keep. */
  async stateOf(session: Session): Promise<SessionState> {
    const cached = this.#cached(session);
    if (cached) return cached.state;
    const folded = await loadState(this.#kernel.store, session);
    // At epoch 0 its first events may not have been committed yet.
    if (session.epoch > 0) this.checkIn(session, folded);
    return folded.state;
  }

  /** Hands the folded state to the runner, which alone changes it. */
  async checkOut(session: Session): Promise<Folded> {
    const cached = this.#cached(session);
    this.#cache.delete(session.id);
    return cached ?? loadState(this.#kernel.store, session);
  }

  checkIn(session: Session, { state, bytes }: Folded): void {
    this.#cache.set(session.id, { state, bytes, version: versionOf(session) });
  }

  /** Creates a child with a copy of its parent's settings, and whatever each feature hands down. */
  async create(
    parent: Scope,
    child: Session,
    start: { settings?: Readonly<Record<string, Json>>; events?: readonly SessionEvent[] } = {},
  ): Promise<Change[]> {
    const inherited = await collect(this.#kernel.features, (feature) => feature.inherit?.(parent, child));
    return [
      ...insertSession(child),
      ...this.#kernel.settings.copyTo(child, parent.settings, start.settings ?? {}),
      seed(child, [...inherited.filter((effect) => 'type' in effect), ...(start.events ?? [])]),
      ...inherited.filter((effect): effect is Change => !('type' in effect)),
    ];
  }

  /** Deletes a session with its descendants and everything stored about them. */
  async remove(id: string): Promise<Change[]> {
    const cleanUps: Change[] = [];
    const hints: Change[] = [];
    for (const session of (await this.subtree(id)).reverse()) {
      cleanUps.push(...(await collect(this.#kernel.features, (feature) => feature.deleting?.(session))));
      hints.push(interrupted(session.id), sessionChanged(session.id));
    }
    return [...cleanUps, erasing`DELETE FROM sessions WHERE id = ${id}`, ...hints];
  }

  #cached(session: Session): Folded | undefined {
    const cached = this.#cache.get(session.id);
    return cached?.version === versionOf(session) ? cached : undefined;
  }
}
