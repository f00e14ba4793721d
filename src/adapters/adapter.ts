// The contract between Errand and a platform. An adapter only translates: the gateway decides who is heard and
// answered, and the outbox decides when a send is tried again.
import type { Address, OutgoingMessage, Person } from '../chat.ts';
import type { Json } from '../util/json.ts';
import type { Log } from '../util/log.ts';
import type { Text } from '../util/text.ts';

export interface Attachment {
  kind: 'image' | 'document' | 'voice';
  /** The name that the sender gave. It must never be used as a path. */
  name?: string;
  mediaType?: string;
  /** The size that the platform announced, which may be wrong. */
  bytes?: number;
  /** What `Adapter.download` needs to fetch it after a restart. Without it, the sender has to send the file again. */
  ref?: Json;
  /** Is called after `emit` has resolved. The stream ends with an error once `signal` aborts. */
  download(signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
}

interface InboundBase {
  /** The same for every delivery of this event, and different for every other event on the platform. */
  key: string;
  address: Address;
}

/** Something with words that a message shows besides its text, written out as lines. */
export interface Shared {
  kind: 'embed' | 'card' | 'forward' | 'poll' | 'checklist' | 'contact' | 'place' | 'location';
  text: string;
}

export interface Quote extends Pick<InboundMessage, 'text' | 'forwarded' | 'author' | 'shared' | 'attachments'> {
  id: string;
  sender?: Person;
  fromBot: boolean;
  at?: number;
  /** The part of it that the reply is about, if its sender picked one. */
  selected?: string;
}

export interface InboundMessage extends InboundBase {
  type: 'inbound:message';
  /** What a quote of this message, or `replyTo`, would name. Absent for a slash command. */
  id?: string;
  chatTitle?: string;
  sender: Person;
  /**
   * Plain text. A mention of the bot at the start, and the `@bot` of a command, are left out. A slash command arrives
   * as the line that a person would have typed.
   */
  text: string;
  /** Where the platform split a long text: its messages, which are edited one by one. Joined, they are `text`. */
  pieces?: { id: string; text: string }[];
  at: number;
  mentionsBot: boolean;
  /** Other people mentioned by id, each of whom stands in `text` as `@name`. */
  mentions?: Person[];
  quote?: Quote;
  /** Set for a forward or for text sent through another bot, since the sender did not write those words. */
  forwarded?: boolean;
  /** The name of whoever wrote a forward, where the platform gives it. */
  author?: string;
  shared?: Shared[];
  /** All files of an album arrive in one message. */
  attachments?: Attachment[];
  /** What it is, such as `sticker`, when the adapter cannot read it. */
  unreadable?: string;
}

/** `message` is an earlier message as it reads now. */
export interface InboundEdit extends InboundBase {
  type: 'inbound:edit';
  message: InboundMessage;
}

/** Its address may lack the thread, if the platform does not name it. */
export interface InboundDeletion extends InboundBase {
  type: 'inbound:deletion';
  ids: string[];
}

export interface InboundPress extends InboundBase {
  type: 'inbound:press';
  sender: Person;
  data: string;
}

/** The bot was added to a group or server. */
export interface InboundJoin extends InboundBase {
  type: 'inbound:join';
  chatTitle?: string;
  by?: Person;
  /** What the owner should change, if the platform will hide mentions from the bot there. */
  advice?: Text;
}

/** People joined or left a group. Not every platform tells of this, and none tells of it always. */
export interface InboundMembers extends InboundBase {
  type: 'inbound:members';
  at: number;
  /** These are people's ids. */
  joined: string[];
  left: string[];
}

/** The group at `address` has a new id. */
export interface InboundMove extends InboundBase {
  type: 'inbound:move';
  to: string;
}

/** Something arrived that the adapter could not translate. It is kept as a dead letter. */
export interface InboundFault extends InboundBase {
  type: 'inbound:fault';
  error: string;
  /** As much as could be read of it, so that its sender can be told. */
  message?: InboundMessage;
}

export type Inbound =
  | InboundMessage
  | InboundEdit
  | InboundDeletion
  | InboundPress
  | InboundJoin
  | InboundMembers
  | InboundMove
  | InboundFault;

export interface Membership {
  isMember: boolean;
  /** When she last joined, where the platform says. */
  joinedAt?: number;
}

export interface Health {
  state: 'connecting' | 'up' | 'down';
  /** When it is down, this says why and how to fix it. When it is up, it may hold advice. */
  detail?: string;
  /** When it is up, what people write after `@` to mention the bot. */
  handle?: string;
}

export interface MenuCommand {
  /** As Errand spells it, such as `session.set`. The adapter registers the platform's legal spelling. */
  name: string;
  /** Such as `[--at LAYER] KEY VALUE`. Absent if it takes no arguments. */
  usage?: string;
  help: Text;
}

/** A chat that has a session, with the id and time of the newest message stored from it. */
export interface KnownChat {
  address: Address;
  lastMessageId?: string;
  lastMessageAt: number;
}

export interface AdapterHost {
  log: Log;
  /**
   * Resolves once the event is stored, and only then may the platform be told that it arrived. If it rejects, emit
   * the event again later. Emit a batch in order without waiting in between: it is stored together, and each chat's
   * order is kept. A press resolves to the short answer for whoever pressed. Other bots' messages are never emitted.
   */
  emit(event: Inbound): Promise<string | undefined>;
  /** Logs each change, so an adapter need not. */
  reportHealth(health: Health): void;
  commands: readonly MenuCommand[];
  /** Completions for the first argument of a command, such as setting keys. */
  complete(command: string, typed: string): string[];
  /** Those of this platform. */
  knownChats(): Promise<KnownChat[]>;
  /** The ids of a chat's newest messages that Errand still holds, for finding out which were deleted meanwhile. */
  keptMessages(address: Address): Promise<string[]>;
}

/** A disposable view of a reply that is still being written. */
export interface Preview {
  /** Set once it is a real message, which stays until it is given to the adapter's `remove`. */
  readonly messageId?: string;
  /** Shows the Markdown so far. Calls never overlap. If one throws a `DeliveryError`, the next waits as it asks. */
  update(markdown: string): Promise<void>;
  /** Removes a preview that has no `messageId`. The real reply comes through `send`. */
  discard?(): Promise<void>;
}

/** `Chunk` is one API call's worth of a message, in whatever form the adapter likes. */
export interface Adapter<Chunk = unknown> {
  readonly platform: string;
  /**
   * Connects and keeps reconnecting until `signal` aborts. It resolves once its sockets and timers are released, and
   * may then be called again. Failures go to `reportHealth`.
   */
  run(host: AdapterHost, signal: AbortSignal): Promise<void>;
  /** Fetches an attachment from its `ref`. Is called once the adapter has reported that it is up. */
  download?(ref: Json, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** Gives the same chunks every time, so that a half-sent message can be finished after a restart. */
  split(message: OutgoingMessage): Chunk[] | Promise<Chunk[]>;
  /** Resolves to the message's id. `nonce` has at most 25 characters and is the same on every attempt. */
  send(address: Address, chunk: Chunk, nonce: string): Promise<string>;
  /** Replaces text and buttons. An edit that changes nothing succeeds. */
  edit?(address: Address, messageId: string, chunk: Chunk): Promise<void>;
  remove?(address: Address, messageId: string): Promise<void>;
  /** Sets an emoji on a message. Where the platform lacks that emoji, it throws a `DeliveryError`. */
  react?(address: Address, messageId: string, emoji: string): Promise<void>;
  /** Asks the platform whether an account can read a group now. Throws if it does not say. */
  membership?(address: Address, account: string): Promise<Membership>;
  /** Shows typing for about five seconds. */
  typing?(address: Address): Promise<void>;
  preview?(address: Address): Preview;
  /** How long a reply must take before it is previewed, and the pause between updates. Default: 1500. */
  readonly previewIntervalMs?: number;
}

export type DeliveryFailure =
  /** Worth another try, after `afterMs` if the platform named a time. Any other error counts as this. */
  | { kind: 'retry'; afterMs?: number }
  /** The send may have been posted, and the platform would not recognise a repeat. Only `send` throws this. */
  | { kind: 'unconfirmed' }
  /** The bot may not write there: never started, blocked, kicked or deleted. */
  | { kind: 'unreachable' }
  /** This chunk will never be accepted. */
  | { kind: 'rejected' }
  /** The group has a new id. */
  | { kind: 'moved'; to: string };

export class DeliveryError extends Error {
  readonly failure: DeliveryFailure;

  constructor(message: string, failure: DeliveryFailure) {
    super(message);
    this.failure = failure;
  }
}
