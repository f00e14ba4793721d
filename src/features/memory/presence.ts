// Which groups a person may search from her DM: those that she is in now, back to when she was first seen there.
import type { InboundMembers, Membership } from '../../adapters/adapter.ts';
import { type Address, placeOf, splitPersonId } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Incoming } from '../../feature.ts';
import { isWelcome } from '../../gateway/inbound/access.ts';
import { type Session, selectSessions } from '../../session/records.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { within } from '../../util/clock.ts';
import { messageOf } from '../../util/errors.ts';
import { accountsOf, usableAccountsOf } from '../links/accounts.ts';

/** A `room` is a group with its topics. `after_id` is the log's last message when she was first seen, at `since`. */
export const presenceTable = `CREATE TABLE errand_presence (
  account TEXT NOT NULL,
  room TEXT NOT NULL,
  place TEXT NOT NULL,
  since BIGINT NOT NULL,
  after_id BIGINT NOT NULL,
  PRIMARY KEY (account, room)
) WITHOUT ROWID`;

const longestCheckMs = 10_000;

const roomOf = ({ platform, chat }: Address): string => `${platform}:${chat}`;

function markSeen(address: Address, account: string, at: number): Change {
  return sql`
    INSERT INTO errand_presence (account, room, place, since, after_id)
    VALUES (${account}, ${roomOf(address)}, ${placeOf(address) ?? ''}, ${at}, (SELECT COALESCE(MAX(id), 0) FROM chat_log))
    ON CONFLICT DO NOTHING`;
}

/** If she comes back she starts afresh, so that what was said while she was away stays closed to her. */
function markLeft(address: Address, account: string): Change {
  return sql`DELETE FROM errand_presence WHERE account = ${account} AND room = ${roomOf(address)}`;
}

export function notePresence({ message: { address, at }, person }: Incoming): Change[] {
  return address.type === 'group' && !person.anonymous ? [markSeen(address, person.id, at)] : [];
}

/** Someone who joins was not there before, even if her leaving went unseen. */
export function noteMembers({ address, at, joined, left }: InboundMembers): Change[] {
  return [...[...left, ...joined].map((id) => markLeft(address, id)), ...joined.map((id) => markSeen(address, id, at))];
}

export function movePresence(from: Address, to: Address): Change[] {
  return [
    sql`
      DELETE FROM errand_presence WHERE room = ${roomOf(to)}
      AND account IN (SELECT account FROM errand_presence WHERE room = ${roomOf(from)})`,
    sql`UPDATE errand_presence SET room = ${roomOf(to)}, place = ${placeOf(to) ?? ''} WHERE room = ${roomOf(from)}`,
  ];
}

/** A chat in which one of a person's accounts has been seen. */
export interface Stay {
  chat: Session;
  account: string;
  since: number;
  afterId: number;
}

/** She may have left any of these since, so `confirmStay` must pass before one is read. The longest come first. */
export async function staysOf(core: Core, asker: string): Promise<Stay[]> {
  type Row = { room: string; place: string; since: number; afterId: number };
  const stays: Stay[] = [];
  for (const account of await usableAccountsOf(core, asker)) {
    const rows = await core.store.records<Row>(sql`SELECT * FROM errand_presence WHERE account = ${account}`);
    for (const { room, place, since, afterId } of rows) {
      const chats = await core.sessions.select(selectSessions`WHERE s.place = ${place}`);
      const inRoom = chats.filter(({ address }) => roomOf(address) === room);
      stays.push(...inRoom.map((chat) => ({ chat, account, since, afterId })));
    }
  }
  return stays.sort((a, b) => a.afterId - b.afterId);
}

/** A ban of any of her accounts in that group holds for the others too. */
async function mayRecallIn(core: Core, { chat, account }: Stay): Promise<boolean> {
  const { authority } = core;
  const here = (await accountsOf(core, account)).filter((id) => splitPersonId(id).platform === chat.address.platform);
  const ranks = await authority.ranksOfVoices(here, chat.address);
  const [own = -1] = ranks;
  if (!authority.isOwner({ id: account }) && ranks.some((rank) => rank < 0)) return false;
  const mayRecall = authority.allows(own, { capability: 'tool:recall', risk: 'safe' });
  return mayRecall && isWelcome(core, { person: { id: account, name: '' }, chat });
}

/** Asks the platform whether she is still there. Gives nothing if she is not, or if that cannot be found out. */
export async function confirmStay(core: Core, stay: Stay): Promise<Stay | undefined> {
  const { address } = stay.chat;
  const adapter = core.platforms.adapter(address.platform);
  if (!(await mayRecallIn(core, stay))) return undefined;
  const limit = { clock: core.clock, ms: longestCheckMs, late: () => new Error('It did not answer in time.') };
  const ask = async (): Promise<Membership | undefined> =>
    adapter?.membership?.(address, splitPersonId(stay.account).account);
  const membership = await within(limit, ask).catch((error) =>
    core.log.warn(`${address.platform} did not say who is in a group, so it was not searched: ${messageOf(error)}`),
  );
  if (!membership) return undefined;
  if (membership.isMember) return { ...stay, since: Math.max(stay.since, membership.joinedAt ?? 0) };
  // She may be out of a private thread, and still in its channel.
  if (!(address.server && address.thread)) await core.store.commit([markLeft(address, stay.account)]);
  return undefined;
}
