import type {
  Adapter,
  InboundDeletion,
  InboundEdit,
  InboundMembers,
  InboundMessage,
  MenuCommand,
} from './adapters/adapter.ts';
import type { Address, OutgoingMessage, Person } from './chat.ts';
import type { Risk } from './config/config.ts';
import type { Setting } from './config/settings/setting.ts';
import type { SettingValues } from './config/settings/settings.ts';
import type { SessionHooks } from './session/hooks.ts';
import type { Session } from './session/records.ts';
import type { Effects, Scope } from './session/scope.ts';
import type { Step } from './store/migrate.ts';
import { type Change, topic } from './store/store.ts';
import type { Awaitable } from './util/async.ts';
import type { Text } from './util/text.ts';

/** A person doing something in a chat, whether by a message or from the console. */
export interface Asker {
  person: Person;
  chat: Session;
}

/** A message that has been let in. */
export interface Incoming extends Asker {
  message: InboundMessage;
  /** The sender's level here, or `ownerRank`. */
  rank: number;
  settings: SettingValues;
  now: number;
}

export interface Heard extends Incoming {
  /** It is a group message that is no command and opens no turn. */
  isOverheard: boolean;
}

/** What to do about a message. It is committed with the mark that the message was handled, so it happens once. */
export interface Handled {
  reply?: Text | string | OutgoingMessage;
  changes?: readonly Change[];
}

/** Something that a non-owner has done, before any work is spent on it. */
export interface Act {
  /** A `command` is whatever Errand answers without the model: card answers and button presses too. */
  kind: 'turn' | 'command' | 'overheard';
  /** The same whenever this event is handled again. */
  key: string;
  person: Person;
  settings: SettingValues;
  now: number;
  /** When the platform says that it happened. */
  sentAt?: number;
}

export interface Command extends MenuCommand {
  /** Default: `dangerous`. */
  risk?: Risk | ((chat: Session) => Risk);
  /** Keeps it out of `/help` for someone who may run it, but lacks the rights to all that it does. */
  isOfUse?(incoming: Incoming): Awaitable<boolean>;
  /** Completions for its first argument. */
  complete?(): readonly string[];
  /** A `UserError` becomes the reply. If its changes meet a `Conflict`, it runs again. */
  run(args: string, incoming: Incoming): Awaitable<Handled>;
}

/** One of Errand's abilities, as a plain object. */
export interface Feature extends SessionHooks {
  name: string;
  /** The steps that build its tables, in SQL that SQLite and PostgreSQL both run. Only ever add to them. */
  schema?: readonly Step[];
  /** For a plugin that guards something: if it fails to start or to judge, that stops what it would have judged. */
  failsClosed?: boolean;
  settings?: readonly Setting[];
  commands?: readonly Command[];
  /** Windows of its own. Read once, after `start`. */
  readonly adapters?: readonly Adapter[];
  /** Runs before any session does, so it must not wait for the network. */
  start?(): Awaitable<void>;
  /** Ends all that `start` and the other hooks began: listeners, timers and processes. */
  stop?(): Awaitable<void>;
  /** May have an act skipped. Nothing of it is then stored, and only the reply, if any, is sent. */
  throttle?(act: Act): Awaitable<Pick<Handled, 'reply'> | undefined>;
  /** Sees every message that is let in, commands too. */
  heard?(incoming: Heard): Awaitable<readonly Change[] | undefined>;
  /** A message was edited or deleted. It may be one that was never let in. */
  revised?(event: InboundEdit | InboundDeletion): Awaitable<readonly Change[] | undefined>;
  /** The platform's ids for a chat's newest messages that it holds. `revised` then hears of those deleted unnoticed. */
  keptMessages?(chat: Session): Awaitable<readonly string[] | undefined>;
  /** May turn away a message that would otherwise reach the model. */
  decline?(incoming: Incoming): Awaitable<Handled | undefined>;
  /** A chat's history is being emptied, and its children deleted. */
  clearing?(scope: Scope): Effects;
  membersChanged?(event: InboundMembers): Awaitable<readonly Change[] | undefined>;
  /** A group has a new id. Its sessions keep theirs. */
  moved?(from: Address, to: Address): Awaitable<readonly Change[]>;
  /** Runs about once an hour, to drop what has grown old. */
  tidy?(now: number): Awaitable<readonly Change[]>;
}

/** This process has begun to serve the named platform. */
export const platformServed = topic<string>('platform.served', 'local');

export function allCommands({ features }: { features: readonly Feature[] }): Command[] {
  return features.flatMap((feature) => feature.commands ?? []);
}
