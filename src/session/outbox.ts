// Whatever Errand says is a row here first, committed with whatever caused it.
import { type Address, addressKey, type OutgoingMessage, placeOf } from '../chat.ts';
import { sql } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import { type Change, type Store, topic } from '../store/store.ts';
import { randomId } from '../util/ids.ts';

export const outboxSchema: Schema = {
  name: 'outbox',
  steps: [
    `CREATE TABLE outbox (
      id SERIAL KEY,
      platform TEXT NOT NULL,
      chat_key TEXT NOT NULL,
      address TEXT NOT NULL,
      parcel TEXT NOT NULL,
      tag TEXT,
      nonce TEXT NOT NULL,
      urgent INTEGER NOT NULL,
      pieces_sent INTEGER NOT NULL DEFAULT 0,
      error TEXT,
      failed_at BIGINT
    );
    CREATE INDEX outbox_by_chat ON outbox (chat_key, id);
    CREATE INDEX outbox_failed ON outbox (id) WHERE error IS NOT NULL;
    CREATE TABLE holds (chat_key TEXT PRIMARY KEY);
    CREATE TABLE posted (
      tag TEXT NOT NULL,
      chat_key TEXT NOT NULL,
      piece INTEGER NOT NULL,
      message_id TEXT NOT NULL,
      at BIGINT NOT NULL,
      PRIMARY KEY (tag, chat_key, piece)
    );
    CREATE INDEX posted_by_message ON posted (chat_key, message_id)`,
    `ALTER TABLE outbox ADD COLUMN member TEXT;
    ALTER TABLE outbox ADD COLUMN place TEXT;
    ALTER TABLE outbox ADD COLUMN behind INTEGER NOT NULL DEFAULT 0;
    DROP INDEX outbox_by_chat;
    CREATE INDEX outbox_by_chat ON outbox (chat_key, behind, id)`,
    `ALTER TABLE outbox ADD COLUMN delayed_at BIGINT;
    ALTER TABLE outbox ADD COLUMN delay_cause TEXT`,
  ],
};

export type Parcel =
  | { action: 'send'; message: OutgoingMessage }
  /** Where the platform cannot edit, `otherwise` is sent instead: a string as a reply to the message. */
  | { action: 'edit'; message: OutgoingMessage; otherwise?: string | OutgoingMessage }
  /** The text is an emoji for the message `replyTo`. Where it cannot be set as a reaction, it is sent as a reply. */
  | { action: 'react'; message: OutgoingMessage };

export const queued = topic<{ platform: string; chatKey: string }>('outbox.queued', 'shared');
/** A message was sent or edited, or has failed for good. */
export const settled = topic<{ address: Address; tag?: string; error?: string }>('outbox.settled', 'local');

/** The non-owner whom a message answers. */
interface Member {
  id: string;
  /** The message keeps its turn while no more than this many wait for her in the chat, itself included. */
  inTurn: number;
}

function enqueue(address: Address, parcel: Parcel, tag: string | undefined, member?: string): Change[] {
  const { platform } = address;
  const chatKey = addressKey(address);
  const insert = sql`
    INSERT INTO outbox (platform, chat_key, address, parcel, tag, nonce, urgent, member, place, behind)
    VALUES (
      ${platform}, ${chatKey}, ${JSON.stringify(address)}, ${JSON.stringify(parcel)},
      ${tag ?? null}, ${randomId()}, ${Number(parcel.message.urgent ?? false)},
      ${member ?? null}, ${placeOf(address) ?? null}, ${Number(member !== undefined)}
    )`;
  return [insert, queued({ platform, chatKey })];
}

/** A message with a tag can be edited later, and is recognised when it is quoted. */
export function send(address: Address, message: OutgoingMessage, tag?: string): Change[] {
  return enqueue(address, { action: 'send', message }, tag);
}

/** Waits behind everything else in its chat, so that one person's flood does not delay the owner. */
export function sendToMember(address: Address, message: OutgoingMessage, member: Member): Change[] {
  const chatKey = addressKey(address);
  const keepTurn = sql`
    UPDATE outbox SET behind = 0 WHERE chat_key = ${chatKey} AND behind = 1 AND member = ${member.id}
    AND (SELECT COUNT(*) FROM outbox WHERE chat_key = ${chatKey} AND member = ${member.id} AND error IS NULL) <= ${member.inTurn}`;
  return [
    ...enqueue(address, { action: 'send', message }, undefined, member.id),
    ...(member.inTurn > 0 ? [keepTurn] : []),
  ];
}

/** Drops the answers that wait for a member: in one group with its topics, or everywhere. */
export function dropAnswersTo(memberId: string, place = ''): Change {
  return place
    ? sql`DELETE FROM outbox WHERE member = ${memberId} AND place = ${place}`
    : sql`DELETE FROM outbox WHERE member = ${memberId}`;
}

/**
 * Drops the answers to commands that wait in a chat, and the model's that have piled up: those for the asker, and with
 * `others` those for every member. The asker's newest stays, since it answers this very request.
 */
export function dropAnswersIn(address: Address, { asker, others }: { asker: string; others: boolean }): Change {
  const chatKey = addressKey(address);
  return sql`
    DELETE FROM outbox WHERE chat_key = ${chatKey} AND member IS NOT NULL AND (urgent = 1 OR behind = 1)
    AND (member = ${asker} OR 1 = ${Number(others)})
    AND id <> (SELECT COALESCE(MAX(id), 0) FROM outbox WHERE chat_key = ${chatKey} AND member = ${asker})`;
}

/** Does nothing if the message with that tag never arrived. */
export function edit(
  address: Address,
  tag: string,
  message: OutgoingMessage,
  otherwise?: string | OutgoingMessage,
): Change[] {
  return enqueue(address, { action: 'edit', message, otherwise }, tag);
}

export function react(address: Address, messageId: string, emoji: string): Change[] {
  return enqueue(address, { action: 'react', message: { text: emoji, replyTo: messageId } }, undefined);
}

/** Keeps all but urgent messages waiting, in order, until `release`. */
export function hold(address: Address): Change {
  return sql`INSERT INTO holds (chat_key) VALUES (${addressKey(address)}) ON CONFLICT DO NOTHING`;
}

export function release(address: Address): Change[] {
  const chatKey = addressKey(address);
  return [sql`DELETE FROM holds WHERE chat_key = ${chatKey}`, queued({ platform: address.platform, chatKey })];
}

export async function isHeld(store: Store, address: Address): Promise<boolean> {
  return (await store.get(sql`SELECT chat_key FROM holds WHERE chat_key = ${addressKey(address)}`)) !== undefined;
}

/** Forgets the tagged messages that could not be delivered, so that nobody retries them. */
export function dropFailed(tag: string): Change {
  return sql`DELETE FROM outbox WHERE tag = ${tag} AND error IS NOT NULL`;
}

export async function tagOf(store: Store, address: Address, messageId: string): Promise<string | undefined> {
  const row = await store.get<{ tag: string }>(sql`
    SELECT tag FROM posted WHERE chat_key = ${addressKey(address)} AND message_id = ${messageId} ORDER BY at DESC`);
  return row?.tag;
}

export interface Failure {
  id: number;
  address: Address;
  parcel: Parcel;
  tag?: string;
  error: string;
  at: number;
}

/** The newest sends that could not succeed, in one chat or in all. */
export async function failures(store: Store, address?: Address): Promise<Failure[]> {
  type Row = { id: number; address: string; parcel: string; tag: string | null; error: string; failed_at: number };
  const rows = await store.all<Row>(
    address
      ? sql`SELECT * FROM outbox WHERE chat_key = ${addressKey(address)} AND error IS NOT NULL ORDER BY id DESC LIMIT 200`
      : sql`SELECT * FROM outbox WHERE error IS NOT NULL ORDER BY id DESC LIMIT 200`,
  );
  return rows.map(({ id, address, parcel, tag, error, failed_at }) => ({
    id,
    address: JSON.parse(address),
    parcel: JSON.parse(parcel),
    tag: tag ?? undefined,
    error,
    at: failed_at,
  }));
}

export function retry({ id, address }: Failure): Change[] {
  const again = sql`UPDATE outbox SET error = NULL, failed_at = NULL, delayed_at = NULL, delay_cause = NULL WHERE id = ${id}`;
  return [again, queued({ platform: address.platform, chatKey: addressKey(address) })];
}

export function dismissFailure({ id }: Failure): Change {
  return sql`DELETE FROM outbox WHERE id = ${id} AND error IS NOT NULL`;
}

export const sendDelayed = topic<null>('outbox.delayed', 'shared');

/** Records why a message that is still being tried has not gone out. Without a cause, the platform has not answered. */
export function markDelayed(id: number, since: number, cause?: string): Change[] {
  const update = sql`
    UPDATE outbox SET delayed_at = COALESCE(delayed_at, ${since}), delay_cause = ${cause ?? null} WHERE id = ${id}`;
  return [update, sendDelayed(null)];
}

export function redirect(from: Address, to: Address): Change[] {
  const chatKey = addressKey(to);
  const update = sql`UPDATE outbox SET chat_key = ${chatKey}, address = ${JSON.stringify(to)} WHERE chat_key = ${addressKey(from)}`;
  const stillHeld = sql`
    INSERT INTO holds (chat_key) SELECT ${chatKey} FROM holds WHERE chat_key = ${addressKey(from)} ON CONFLICT DO NOTHING`;
  return [update, stillHeld, queued({ platform: to.platform, chatKey })];
}

export function forgetBefore(time: number): Change[] {
  return [sql`DELETE FROM posted WHERE at < ${time}`, sql`DELETE FROM outbox WHERE failed_at < ${time}`];
}
