import type * as z from 'zod';
import type { Risk } from '../config/config.ts';
import type { MediaFile } from '../model/model.ts';
import type { Awaitable } from '../util/async.ts';
import type { Json } from '../util/json.ts';
import type { Described } from '../util/listing.ts';
import type { Text } from '../util/text.ts';
import type { Actor } from './actor.ts';
import type { Origin } from './origin.ts';
import type { Effect, Scope } from './scope.ts';
import type { OpenCall } from './state.ts';

export type { Clearance, Need, Permit } from './clearance.ts';

export interface CallScope extends Scope {
  call: OpenCall;
  /** Who the call runs as: its approver if it had one, or else its participants. */
  actor: Actor;
  /** What text that this call makes carries on, such as a task, a note or a report. */
  origin: Origin;
}

/** What a need's pattern is matched against. A file or folder is a real path from the top of the workspace. */
export interface Target {
  type: 'command' | 'file' | 'folder' | 'host' | 'name';
  value: string;
}

/** What one call would do, as far as rights depend on it. */
export interface Intent {
  /** Takes the place of the tool's own `nature`. */
  nature?: Tool['nature'];
  target?: Target;
  /** Addresses of the model's choosing to which it sends a request. */
  sendsTo?: readonly URL[];
  /** The ids of those who own what it changes, and so may make it at the tool's lowest risk. */
  owners?: readonly string[];
  /** It stores text that later turns follow without knowing whose words led to it, as `AGENTS.md` or a persona. */
  instructs?: boolean;
  /** What the work that it starts asks to be granted, as the model wrote it. */
  needs?: readonly string[];
}

/** `effects` are committed with the outcome, or not at all. */
export type Outcome =
  /** `origin` is whose words the result brings in. Default: the tool's. The model is shown `images` with it. */
  | { result: Json; images?: MediaFile[]; isError?: boolean; origin?: Origin; effects?: readonly Effect[] }
  /** Waits for `resume` mail, with `park` kept as `call.data`. If `blocking`, the rest of its reply waits too. */
  | { park: unknown; deadline?: number; blocking?: boolean; effects?: readonly Effect[] };

/** What `resume` gets when the deadline comes first. */
export const timedOut = 'timed-out';

export interface Caution {
  /** A line for the card. */
  text: Text;
  /** Each call needs an owner's card of its own, whatever the policy allows. */
  alwaysAsk?: boolean;
}

/** Whatever a tool throws becomes an error result for the model. */
export interface Tool<Input = unknown> {
  name: string;
  description: string | ((scope: Scope) => string);
  input: z.ZodType<Input>;
  /** What the model is shown, where that is not simply the schema of `input`. */
  parameters?: Json | ((scope: Scope) => Json);
  /** Default: `dangerous`. */
  risk?: Risk;
  /** For a tool whose risk depends on the call. `risk` is then the lowest that it can be. */
  riskOf?(input: Input, scope: CallScope): Awaitable<Risk>;
  /**
   * Without it, a call has an effect, and every voice in the context must have the right to it. A tool that `reads`
   * changes nothing and sends nothing away. One that `steers` only starts, directs or watches work.
   */
  nature?: 'reads' | 'steers';
  intent?(input: Input, scope: CallScope): Awaitable<Intent>;
  /** How its calls are granted ahead. Default: under its own name, with no pattern. */
  grant?: {
    /** Tools with the same `name` are granted together. */
    name?: string;
    pattern?: 'command' | 'path' | 'host';
    /** What it does, such as "change files". */
    words: Text;
    /** The grant that comes with this one when it is among a call's `needs`. */
    implies?: string;
    /** Grants that give nothing beyond what this one does without a pattern. Allow for this task includes them. */
    subsumes?: readonly string[];
    /** Whether a card for one of the subsumed tools may offer this grant, without showing this tool's caution. */
    isOfferedAhead?(): Awaitable<boolean>;
  };
  /** Its arguments as a card shows them, where that is not simply the input. It must leave nothing out. */
  present?(input: Input): Awaitable<Record<string, unknown>>;
  caution?(input: Input, scope: CallScope): Awaitable<Caution | undefined>;
  /** Whose words its results and errors bring in. Default: no new voice, though the model may have shaped them. */
  origin?: Origin;
  /** Its result is read from the top, as a page is, so a long one is shown by its beginning and not by its two ends. */
  readFromTop?: boolean;
  /** Changes nothing outside the conversation, so it is allowed while planning. */
  readOnly?: boolean;
  /** Safe to run again after a crash. So is every tool that acts only through its effects. */
  repeatable?: boolean;
  /** May run at the same time as the calls next to it that say so too. */
  concurrent?: boolean;
  /** The same call is not run twice for one request, since that could only make a duplicate. */
  once?: boolean;
  /** Runs after the other calls of its reply. */
  runsLast?: boolean;
  /** Refuses subtasks and unattended turns. */
  needsPerson?: boolean;
  /** Tools of a group are described to the model only when it asks. */
  group?: { name: string; summary: string | ((scope: Scope) => string) };
  /** The kinds of session whose work commonly needs it, where it is listed in spite of its group. */
  listedIn?: readonly string[];
  /** What it can be given by name, such as skills, so that a search of the tools finds those too. */
  choices?(scope: Scope): Awaitable<readonly Described[]>;
  /** Whether the tool exists for this session. Keep it steady: a changed list empties the provider's cache. */
  offered?(scope: Scope): boolean;
  /** Turns this call into a call of another tool, before anything is checked or judged. */
  forward?(input: Input): { name: string; input: unknown } | undefined;
  /** Fills in what the input only refers to, such as a file's text, so that the card shows it and it cannot change. */
  pin?(input: Input, scope: CallScope): Awaitable<Input>;
  /** Throws to refuse a call before anyone is asked. `earlier` are the calls of its reply that have passed. */
  check?(input: Input, scope: CallScope, earlier: readonly OpenCall[]): Awaitable<void>;
  run(input: Input, scope: CallScope): Awaitable<Outcome>;
  resume?(input: Input, scope: CallScope, payload: unknown): Awaitable<Outcome>;
  /** Ends a parked call that would otherwise be detached. */
  detach?(input: Input, scope: CallScope): Awaitable<Outcome>;
  /** Cleans up after a parked call that was stopped. */
  cancel?(input: Input, scope: CallScope): Awaitable<readonly Effect[]>;
}

/** Infers a tool's input type from its schema. */
export function tool<Input>(definition: Tool<Input>): Tool<Input> {
  return definition;
}
