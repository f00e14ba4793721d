// What passes between Errand and the thread that runs a script.
import * as z from 'zod';
import { parseJson } from '../../../util/json.ts';

export const limits = {
  passSeconds: 30,
  memoryMb: 256,
  agents: 1000,
  /** Phases, log lines and reported throws. */
  notes: 5000,
  /** Characters in one prompt with its options, or in the return value. */
  message: 1_000_000,
  /** Characters in all of a run's prompts and notes. */
  traffic: 50_000_000,
} as const;

export type Limits = typeof limits;

export type Request =
  /** Reads the syntax, and runs nothing. */
  | { do: 'compile'; body: string }
  /** `args` and `result` are JSON. */
  | { do: 'start'; body: string; args: string }
  /** Settles an `agent()` call. Calls are numbered from 0, in the order made. */
  | { do: 'release'; number: number; result: string };

const optionalText = z.string().optional();
const optionalJson = optionalText.refine((text) => text === undefined || parseJson(text) !== undefined);

const failure = z.union([
  z.object({ kind: z.literal('threw'), message: z.string(), line: z.number().optional() }),
  z.object({ kind: z.enum(['time', 'memory', 'agents', 'notes', 'message', 'traffic']) }),
]);

/** A script can tamper with its side of the sandbox, so its events are checked, and its values stay JSON text. */
export const scriptEvent = z.discriminatedUnion('type', [
  z.object({ type: z.literal('meta'), name: z.string(), description: z.string(), phases: z.array(z.string()) }),
  z.object({
    type: z.literal('agent'),
    prompt: z.string(),
    label: optionalText,
    phase: optionalText,
    model: optionalText,
    effort: optionalText,
    agentType: optionalText,
    isolation: optionalText,
    schema: optionalJson,
  }),
  /** A `problem` is a throw that `parallel` or `pipeline` turned into null. */
  z.object({ type: z.literal('note'), kind: z.enum(['phase', 'log', 'problem']), text: z.string() }),
  z.object({ type: z.literal('returned'), value: optionalJson }),
  z.object({ type: z.literal('failed'), failure }),
]);

export type Failure = z.infer<typeof failure>;
export type ScriptEvent = z.infer<typeof scriptEvent>;
export type EventOf<Type extends ScriptEvent['type']> = Extract<ScriptEvent, { type: Type }>;
