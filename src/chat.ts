// Who speaks, and where: the words that adapters, the gateway and sessions share.

import type { Language } from './util/text.ts';

export interface Person {
  /** `<platform>:<id>`. Rights hang on this and on nothing else. */
  id: string;
  /** The display name, which its bearer chooses freely. */
  name: string;
  /** The platform's unique handle, without the `@`. */
  handle?: string;
  /** Posts as a group or channel, so nobody knows who it is. */
  anonymous?: boolean;
  /** The language of their app, where the platform tells it. */
  language?: Language;
}

/** A window: a DM, group, channel, thread or topic. */
export interface Address {
  platform: string;
  type: 'dm' | 'group';
  /** The group or channel id. For a DM it is the person's own id, so that a DM can be addressed before it exists. */
  chat: string;
  /** A real topic or thread within `chat`. */
  thread?: string;
  /** The server that `chat` belongs to, on platforms that have them. */
  server?: string;
}

export function addressKey({ platform, type, chat, thread }: Address): string {
  return `${platform}:${type}:${chat}${thread ? `:${thread}` : ''}`;
}

/** The unit of access, levels and the place layer: a group with its topics, or a whole server. */
export function placeOf(address: Address): string | undefined {
  return address.type === 'group' ? `${address.platform}:${address.server ?? address.chat}` : undefined;
}

export function splitPersonId(id: string): { platform: string; account: string } {
  const colon = id.indexOf(':');
  return { platform: id.slice(0, colon), account: id.slice(colon + 1) };
}

export function accountsOn(platform: string, personIds: readonly string[]): string[] {
  return personIds.filter((id) => id.startsWith(`${platform}:`));
}

export function dmOf(personId: string): Address {
  const { platform, account } = splitPersonId(personId);
  return { platform, type: 'dm', chat: account };
}

export interface Button {
  label: string;
  /** Comes back in the press. At most 64 bytes. */
  data: string;
}

export interface OutgoingMessage {
  text: string;
  /** Model text is Markdown. Everything else is shown letter for letter. */
  markdown?: boolean;
  /** Shown under the last piece, where the platform has buttons. */
  buttons?: Button[];
  /** The id of the message to quote. It may have been deleted since. */
  replyTo?: string;
  /** Is delivered even while the chat's outbox is held. */
  urgent?: boolean;
  /** The only way to ping someone. */
  mention?: Person;
  /** A picture goes out as a picture. With `isVoice`, a recording goes out as a voice message where it can. */
  file?: { name: string; path: string; isVoice?: boolean } | { name: string; text: string };
}

/** Errand's own windows. Only the owner can reach them, and she is the account `owner` in each. */
export const localPlatforms = ['terminal', 'console', 'playground'] as const;

export function isLocal(platform: string): boolean {
  return (localPlatforms as readonly string[]).includes(platform);
}
