// What the dialogue kit needs from a platform's stand-in, so that one test can run on every platform.

export interface Account {
  id: string;
  name: string;
  handle?: string;
  /** The language of their app, such as `zh-hans`. Only Telegram's stand-in passes it on. */
  language?: string;
}

/** A DM has the id of its person. */
export interface Room {
  type: 'dm' | 'group';
  id: string;
  title?: string;
  thread?: string;
}

/** A message as people see it now, after any edits. */
export interface Seen {
  id: string;
  text: string;
  buttons: { label: string; data: string }[];
  replyTo?: string;
  /** The accounts that it pinged, or `everyone`. */
  pinged: string[];
  file?: { name: string; content: Buffer; shownAs?: 'image' | 'voice' };
  edits: number;
}

export interface SayOptions {
  /** The id of the message to quote. */
  quote?: string;
  forwarded?: boolean;
  files?: { kind: 'image' | 'document' | 'voice'; name: string; mediaType: string; content: Buffer }[];
}

export interface PlatformStandIn {
  /** The prefix of its person ids. */
  readonly platform: string;
  /** What goes under `adapters:` in the config. */
  readonly adapterConfig: Record<string, unknown>;
  readonly hasButtons: boolean;
  /** A real server gives out its own ids. This gives the one for an account or group that the kit knows by a number. */
  idOf?(number: string): string;
  /** Resolves once a bot is connected and listening. */
  connected(): Promise<void>;
  /** `@bot` in the text becomes a real mention. Rooms and accounts come into being on first use. Gives the id. */
  say(from: Account, room: Room, text: string, options?: SayOptions): string | Promise<string>;
  /** Resolves to what the bot told whoever pressed, once it has. */
  press(from: Account, room: Room, messageId: string, data: string): Promise<string>;
  addBot(by: Account, room: Room): void;
  /** DMs to this account fail, as if it had blocked the bot. Otherwise every account has opened its DM. */
  blockDms(account: Account, blocked?: boolean): void;
  /** The bot's messages in that room that have not been deleted, oldest first. */
  seen(room: Room): Seen[];
  /** Brings `seen` up to date, if that has to ask a real server. */
  catchUp?(): Promise<unknown>;
  /** Calls back whenever the bot sends, edits or deletes a message. Returns the function that ends it. */
  onChange(listener: (room: Room) => void): () => void;
  /** Requests that broke the platform's rules and were refused. */
  readonly violations: string[];
  close(): Promise<void>;
}
