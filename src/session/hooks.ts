// Everything that the kernel knows about features. `combine.ts` has the ways in which their answers are combined.

import type { ModelReply, ModelRequest } from '../model/model.ts';
import type { Change } from '../store/store.ts';
import type { Awaitable } from '../util/async.ts';
import type { Handler } from './actions.ts';
import { type Input, post } from './inbox.ts';
import type { Origin } from './origin.ts';
import type { Session } from './records.ts';
import type { Effect, Effects, Scope } from './scope.ts';
import type { Ending, OpenCall, Turn } from './state.ts';
import type { CallScope, Tool } from './tool.ts';

/** What a request begins with. */
export type Prefix = Pick<ModelRequest, 'system' | 'tools'>;

export interface SessionHooks {
  /** Set by Errand. A plugin's tables are built as it starts, so that a fault in them stops nothing else. */
  isPlugin?: boolean;
  /** Read at each use, so it may be a getter. */
  readonly tools?: readonly Tool[];
  readonly handlers?: readonly Handler[];
  /** A section of the system prompt. Keep it steady, and say what changes in notes. */
  prompt?(scope: Scope): Awaitable<string | undefined>;
  /** A `hidden` tool is left out of the list but can be called. A `withdrawn` one does not exist here. */
  toolAccess?(scope: Scope, tool: Tool): 'hidden' | 'withdrawn' | undefined;
  /** Its notes come before these inputs. `state.turn.inputs` is empty if they open the turn. */
  taking?(scope: Scope, inputs: readonly Input[]): Effects;
  /** May add notes, pause the turn or end it. An answer that pauses or ends it sets all weaker ones aside. */
  beforeModel?(scope: Scope, prefix: Prefix): Effects;
  replied?(scope: Scope, reply: ModelReply): Effects;
  /** May replace a result before the model sees it. Each feature gets the text that the one before it left. */
  toolOutput?(
    scope: CallScope,
    text: string,
    origin: Origin,
  ): Awaitable<{ text: string; effects?: readonly Effect[] } | undefined>;
  turnEnded?(scope: Scope, turn: Turn, ending: Ending): Effects;
  /** Hands this feature's state down to a child that is being created. Events go to the child's journal. */
  inherit?(parent: Scope, child: Session): Effects;
  /** Runs for each session that is about to be deleted. Rows that reference it go by themselves; files do not. */
  deleting?(session: Session): Awaitable<readonly Change[] | undefined>;
}

export interface CheckedCall {
  call: OpenCall;
  tool: Tool;
}

/** Stands before every call. It answers with `cleared`, `held` or `result` events. */
export interface Gate {
  judge(scope: Scope, calls: readonly CheckedCall[]): Promise<readonly Effect[]>;
  resume(scope: Scope, call: CheckedCall, payload: unknown): Promise<readonly Effect[]>;
  /** A call is about to run. Refuses it if it no longer may. */
  recheck(scope: Scope, call: CheckedCall): Promise<readonly Effect[]>;
  /** Today's rank of each voice in this session's chat, which decides what a request may hold. */
  ranksOf(scope: Scope, voices: readonly string[]): Promise<number[]>;
  /** These held calls were stopped. */
  cancel(scope: Scope, calls: readonly OpenCall[]): Promise<readonly Effect[]>;
}

export function callScope(scope: Scope, call: OpenCall): CallScope {
  const { session, state, settings, now, signal } = scope;
  const origin = call.clearance?.origin ?? call.origin;
  return { session, state, settings, now, signal, call, actor: call.runsAs ?? call.actor, origin };
}

/** Parks a whole turn. */
export function pauseUntil(session: Session, until: number): Effect[] {
  // The mail only wakes the session. It names no call, so `next` discards it.
  return [{ type: 'paused', until }, ...post(session.id, { type: 'resume', call: '' }, { key: 'pause', dueAt: until })];
}
