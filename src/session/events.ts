// What a journal holds. These shapes are stored: a change needs a new step in `journalSchema`.
import type { Message, ModelReply } from '../model/model.ts';
import type { Text } from '../util/text.ts';
import type { Actor } from './actor.ts';
import type { Framed } from './frame.ts';
import type { Input } from './inbox.ts';
import type { CompactionNeed, OpenCall, SessionState } from './state.ts';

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
  | { type: 'note'; text: Framed; topic?: string }
  | ({ type: 'replied' } & ModelReply)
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
  | { type: 'cleared'; call: string; runsAs: Actor }
  | { type: 'started'; call: string }
  | { type: 'parked'; call: string; data: unknown; blocking?: boolean }
  | { type: 'detached'; call: string; text: string }
  | { type: 'result'; call: string; text: string; isError?: boolean; refused?: boolean }
  /** The call is to be closed, without a result, in this same commit. */
  | { type: 'abandoned'; call: string }
  | { type: 'closed'; call: string; text: string }
  /** The turn is to be ended in this same commit. */
  | { type: 'ending'; ending: Ending }
  | { type: 'ended' }
  /** A feature's own memory of this session. Without a value, the key is removed. */
  | { type: 'set'; key: string; value?: unknown }
  /** Puts this message in the place of the one at `index` in the history. */
  | { type: 'replaced'; index: number; message: Message }
  /** Takes the last turn out of the history. */
  | { type: 'rewound' }
  /** Loading starts at the last of these. */
  | { type: 'checkpoint'; state: SessionState };
