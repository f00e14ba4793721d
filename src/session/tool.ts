import type * as z from 'zod';
import type { Person } from '../chat.ts';
import type { Risk } from '../config/config.ts';
import type { Awaitable } from '../util/async.ts';
import type { Json } from '../util/json.ts';
import type { Text } from '../util/text.ts';
import type { Actor } from './actor.ts';
import type { Origin } from './origin.ts';
import type { Effect, Scope } from './scope.ts';
import type { OpenCall } from './state.ts';

export interface CallScope extends Scope {
  call: OpenCall;
  /** Who the call runs as: its approver if it had one, or else its participants. */
  actor: Actor;
  /** What text that this call makes carries on, such as a task, a note or a report. */
  origin: Origin;
}

/** What the gate decided about a call that may run. */
export interface Clearance {
  approver?: Person;
  /** Takes the place of the call's origin in the text that the call carries on. */
  origin?: Origin;
  /** Reading the result takes this rank, or being one of the call's participants. */
  resultRank?: number;
  hosts?: string[];
}

/** `effects` are committed with the outcome, or not at all. */
export type Outcome =
  /** `origin` is whose words the result brings in. Default: the tool's. */
  | { result: Json; isError?: boolean; origin?: Origin; effects?: readonly Effect[] }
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
  caution?(input: Input, scope: CallScope): Awaitable<Caution | undefined>;
  /** Whose words its results and errors bring in. Default: no new voice, though the model may have shaped them. */
  origin?: Origin;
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
  group?: { name: string; summary: string };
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
