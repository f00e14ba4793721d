// What Koishi's common interface leaves to each platform, or gets wrong for it.
import type { Session } from 'koishi';
import type { Address, Button } from '../../chat.ts';
import type { Log } from '../../util/log.ts';
import type { DeliveryFailure, Membership } from '../adapter.ts';
import type { Gap } from '../backfill.ts';
import type { Upload } from '../files.ts';
import type { Styled } from '../markdown/styled.ts';

export type Bot = Session['bot'];

/** One message. Its text stays text, and only `ping` can mention an account. */
export interface Words extends Styled {
  /** The id of a message to quote. */
  quote?: string;
  ping?: string;
  buttons?: Button[];
}

/** What it takes to fetch an attachment, also after a restart. */
export type FileRef = {
  /** The element's type. */
  type: string;
  src?: string;
  file?: string;
  fileId?: string;
  busid?: number;
  userId?: string;
  /** Absent in a DM. */
  guildId?: string;
};

/** What is known of an event before it has been read. */
export type PartialSession = Pick<Session, 'selfId' | 'isDirect'> &
  Partial<Pick<Session, 'userId' | 'guildId' | 'channelId' | 'messageId' | 'content'>> & { thread?: string };

/**
 * Reads an event after the earlier ones of its chat, and resolves once it is stored: for a press, to the answer.
 * An event that cannot be read becomes a dead letter. If this rejects, the platform must not be told that it arrived.
 */
export type Hear = (known: PartialSession, read: () => Promise<Session | undefined>) => Promise<string | undefined>;

/** One attempt at a connection, as a dialect sees it. */
export interface Connection {
  log: Log;
  /** Aborts when the connection ends. */
  signal: AbortSignal;
  /** Resolves once the bot has logged in. A webhook may get events before that. */
  online: Promise<void>;
  /** Ends the connection, which is then made again. */
  fail(error?: unknown): void;
  hear: Hear;
}

export interface Refusal {
  reason: string;
  failure: DeliveryFailure;
}

export interface Dialect {
  /** The media type of a downloaded voice message, if it is always the same. */
  voiceType?: string;
  /** Whether `Words.spans` are shown. Otherwise the text comes flattened. */
  hasStyles: boolean;
  /** What to check when there is no connection. */
  advice?: string;
  /** The platform dials Errand, so a bot that is offline only has to wait. */
  isDialled?: boolean;
  /** The dialect passes events to `Connection.hear` itself, so Koishi's own sessions are ignored. */
  readsEvents?: boolean;
  /** Picks the bot to serve among those that the plugin brings. Default: the first. */
  choose?(bots: Bot[]): Bot | undefined;
  /** Runs as the bot is being constructed, before the plugin has called any of its methods. */
  onCreate?(bot: Bot, connection: Connection): void;
  /** Runs just before the plugin connects the bot. */
  onConnect?(bot: Bot, connection: Connection): void | Promise<void>;
  /** Gives `hear` what a chat's history holds of a gap, oldest first, without waiting for it to be stored. */
  replay?(bot: Bot, gap: Gap, hear: Hear): Promise<void>;
  /** How many DMs, and how many threads, are replayed without waiting for their next message. */
  mostEager?: number;
  /** The chats in which something was said after that time. */
  activeChats?(bot: Bot, since: number): Promise<Address[]>;
  /** Sees each message that arrives. */
  onMessage?(address: Address, session: Session): void;
  /** Names the message among all that the platform ever delivers. */
  keyOf(session: Session): string;
  quotedId(session: Session): string | undefined;
  /** The quoted message, if it could be fetched. */
  quoted(session: Session): Session['quote'];
  isAnonymous(session: Session): boolean;
  download(bot: Bot, ref: FileRef, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  say(bot: Bot, address: Address, words: Words, nonce: string): Promise<string | undefined>;
  edit?(bot: Bot, address: Address, messageId: string, words: Words): Promise<void>;
  react?(bot: Bot, address: Address, messageId: string, emoji: string): Promise<void>;
  membership?(bot: Bot, address: Address, account: string): Promise<Membership>;
  typing?(bot: Bot, address: Address): Promise<void>;
  /** Resolves to the message's id, where the platform gives a file one. */
  upload(bot: Bot, address: Address, file: Upload, nonce: string): Promise<string | undefined>;
  explain(error: unknown): Refusal;
}

/** How a plugin is run: with which options, and in which dialect. */
export interface Setup {
  platform: string;
  options: Record<string, unknown>;
  dialect: Dialect;
  /** The plugin receives its events through the `server` plugin. */
  needsServer?: boolean;
  /** The plugin must not see other plugins. */
  runsAlone?: boolean;
}

/** The plugin's client for its platform's API, with the address and often the token already set. */
export function httpOf(bot: Bot): Bot['ctx']['http'] {
  return (bot as Bot & { http: Bot['ctx']['http'] }).http;
}
