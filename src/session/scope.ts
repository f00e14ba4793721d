// What a step reads, and the effects with which it changes anything.
import type { SettingValues } from '../config/settings/settings.ts';
import type { Change } from '../store/store.ts';
import type { Awaitable } from '../util/async.ts';
import type { Session } from './records.ts';
import type { SessionEvent, SessionState } from './state.ts';

/** An event for this session's journal, or a change to the store. A step's effects are committed together. */
export type Effect = SessionEvent | Change;
export type Effects = Awaitable<readonly Effect[] | undefined>;

/** A session in the middle of a step. Read `state`, and change it only through effects. */
export interface Scope {
  readonly session: Session;
  readonly state: SessionState;
  readonly settings: SettingValues;
  readonly now: number;
  /** Aborts when the session is stopped or deleted, or Errand shuts down. */
  readonly signal: AbortSignal;
}
