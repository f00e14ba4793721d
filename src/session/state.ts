// The events that a session's journal holds, and the state that `replay.ts` builds from them.

import type { MediaFile, ModelReply, Usage } from '../model/model.ts';
import type { Text } from '../util/text.ts';
import type { Actor } from './actor.ts';
import type { Clearance } from './clearance.ts';
import type { Entry, FlatEntry } from './entry.ts';
import type { Framed } from './frame.ts';
import type { Input } from './inbox.ts';
import type { Origin } from './origin.ts';

// `Ending` and `SessionEvent` are stored in journals, so a change to them needs a new step in `journalSchema`.

export type Ending =
  /** `text` is the last word: a final reply, or what a tool gave in its place. */
  | { outcome: 'done'; text: string; incomplete?: boolean }
  | { outcome: 'failed'; reason: Text }
  /** `by` is the person's name. Absent if no person stopped it. */
  | { outcome: 'stopped'; by?: string }
  /** Its parked calls carry on without it. */
  | { outcome: 'detached' };

export type SessionEvent =
  | { type: 'opened'; at: number; alone: boolean }
  | { type: 'took'; inputs: Input[] }
  /** With a `topic`, `state.shown` says that the model has it, for as long as it is in the history. */
  | { type: 'note'; text: Framed; topic?: string; origin?: Origin }
  /** `origin` is that of the request which it answers. */
  | ({ type: 'replied'; origin?: Origin } & ModelReply)
  /** A client makes a call in the model's place, outside any turn. See `OpenCall.answerTo`. */
  | ({ type: 'called' } & Pick<OpenCall, 'made' | 'actor' | 'answerTo'>)
  /** The history is to be compacted before the model is asked. */
  | { type: 'compacting'; need: CompactionNeed }
  | { type: 'compacted' }
  /** A refused request is to be sent again. */
  | { type: 'retrying' }
  /** The reply that would have ended the turn does not, and the model is asked again. */
  | { type: 'continued' }
  | { type: 'paused'; until: number }
  /** The call passed its checks. From here on it has this name and input, which are what a card shows. */
  | { type: 'checked'; call: string; name: string; input: unknown; last?: boolean }
  | { type: 'held'; call: string; data: unknown }
  | { type: 'cleared'; call: string; runsAs: Actor; clearance?: Clearance }
  | { type: 'started'; call: string }
  | { type: 'parked'; call: string; data: unknown; blocking?: boolean }
  | { type: 'detached'; call: string; text: string }
  | {
      type: 'result';
      call: string;
      text: string;
      images?: MediaFile[];
      isError?: boolean;
      refused?: boolean;
      origin?: Origin;
    }
  /** The call is to be closed, without a result, in this same commit. */
  | { type: 'abandoned'; call: string }
  | { type: 'closed'; call: string; text: string }
  /** The turn is to be ended in this same commit. */
  | { type: 'ending'; ending: Ending }
  | { type: 'ended' }
  /** A feature's own memory of this session. Without a value, the key is removed. */
  | { type: 'set'; key: string; value?: unknown }
  /** Puts this message in the place of the one at `index` in the history. */
  | { type: 'replaced'; index: number; message: Entry | FlatEntry }
  /** Takes the last turn out of the history. */
  | { type: 'rewound' }
  /** Loading starts at the last of these. */
  | { type: 'checkpoint'; state: SessionState };

/** Why the history must be rewritten. `error` is what the provider refused it with, and is shown if that cannot be cured. */
export type CompactionNeed =
  | { cause: 'nearly full' | 'full' }
  | { cause: 'paused' }
  | { cause: 'overflowed'; error: Text | string }
  | { cause: 'filtered'; error: Text | string; model: string };

export interface Turn {
  number: number;
  /** Names the piece of work. A turn that a detached call's outcome opens has that call's. */
  task: string;
  startedAt: number;
  actor: Actor;
  /** No other input may join it. */
  alone: boolean;
  inputs: Pick<Input, 'source' | 'data' | 'actor'>[];
  /** Kept whole, because a group's later turns may not see them, so they may have to come again. */
  privateInputs?: Input[];
  /** It has input that the model has not seen yet. */
  fresh: boolean;
  steps: number;
  calls: number;
  usage: Usage;
  /** The names of the tools whose calls were refused. */
  refused: string[];
  /** The last reply that had any text. */
  lastText: string;
  pausedUntil?: number;
  /** Set until the `compact` step has dealt with it. */
  compaction?: CompactionNeed;
  /** The value of `steps` at the last compaction. */
  compactedAtStep?: number;
  ending?: Ending;
}

/** A call that has no result yet. */
export interface OpenCall {
  /** Unique within the session. */
  id: string;
  /** The same for all the calls of one reply. */
  reply: number;
  /** As the model made it. */
  made: { id: string; name: string; arguments: string };
  name: string;
  input?: unknown;
  /** The participants of the turn that made it. */
  actor: Actor;
  /** That of the request which the model answered with it. */
  origin: Origin;
  /** Its turn's. */
  task?: string;
  runsAs?: Actor;
  clearance?: Clearance;
  /** `held` waits for the gate, and `parked` for `resume` mail to its own tool. */
  stage: 'new' | 'held' | 'cleared' | 'started' | 'parked';
  data?: unknown;
  /** While it is parked, the other calls of its reply do not start. */
  blocking?: boolean;
  /** It starts only when the other calls of its reply no longer wait. */
  last?: boolean;
  /** Its turn went on without it. */
  detached?: boolean;
  abandoned?: boolean;
  /** A client made it, so its result is posted to the handler of this name and stays out of the history. */
  answerTo?: string;
}

export interface SessionState {
  history: Entry[];
  /** Where each turn begins in `history`. */
  turnStarts: number[];
  /** Notes that wait, because nothing may come between a call and its result. */
  deferred: Entry[];
  /** The newest note on each topic that is still in the history. */
  shown: Record<string, string>;
  turn?: Turn;
  calls: OpenCall[];
  turnCount: number;
  callCount: number;
  /** The model that last answered, the tokens that it then had in its window, and for how many messages. */
  last?: { model: string; tokens: number; messages: number };
  vars: Record<string, unknown>;
}

export const noUsage: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function addUsage(a: Usage, b: Usage): Usage {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    ...((a.cost ?? b.cost) !== undefined && { cost: (a.cost ?? 0) + (b.cost ?? 0) }),
  };
}

export function emptyState(): SessionState {
  return { history: [], turnStarts: [], deferred: [], shown: {}, calls: [], turnCount: 0, callCount: 0, vars: {} };
}

export const attachedCalls = (state: SessionState): OpenCall[] =>
  state.calls.filter((call) => !call.detached && !call.answerTo);
