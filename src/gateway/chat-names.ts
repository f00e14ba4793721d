// Finds a chat as people name it: by its title, a topic's name, a person's name or handle, or an id.

import { isOwnersDm } from '../authority/cards/routes.ts';
import { ownerRank } from '../authority/decide.ts';
import { addressKey, isLocal, placeOf } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Actor } from '../session/actor.ts';
import { outside, QuotingError } from '../session/origin.ts';
import { type Session, selectSessions } from '../session/records.ts';
import { sql } from '../store/database.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import { hasName } from './inbound/trigger.ts';

const texts = {
  ownerOnly: { en: 'Only the owner can name another chat.', zh: '只有主人可以指定另一个聊天。' },
  unknown: (typed: string): Text => ({
    en: `I know no chat called "${typed}". I know a chat once someone has written to me in it.`,
    zh: `我不知道名为“${typed}”的聊天。有人在其中给我发过消息后，我才认识它。`,
  }),
  ambiguous: (typed: string): Text => ({
    en: `"${typed}" could mean several chats.`,
    zh: `“${typed}”可能指多个聊天。`,
  }),
  choose: { en: 'Give the id of the one that is meant:', zh: '请给出所指聊天的 ID：' },
  askInPrivate: { en: "I list the chats only in the owner's private chat.", zh: '我只在主人的私聊中列出各个聊天。' },
};

const mostListed = 20;
/** No platform allows a longer title, and a far longer one would be too much for a regular expression. */
const longestName = 1000;

interface Known {
  chat: Session;
  /** Its own name first, and then its person's or its group's. */
  names: string[];
  handle?: string;
}

/** Words that say what kind of chat is meant, and are seldom part of its title. */
const kinds: readonly [RegExp, (chat: Session) => boolean][] = [
  [/\b(topic|thread)\b|话题$/g, ({ address }) => address.thread !== undefined],
  [/\b(group|channel|server|room)\b|(群聊|群组|群|频道)$/g, ({ address }) => address.type === 'group'],
  [/\b(dm|private)\b|私聊$/g, ({ address }) => address.type === 'dm'],
  [/\b(the|my|our|chat|with|in|on|of|s)\b|^(我们的|我的)|的$/g, () => true],
];

const simplified = (name: string): string =>
  name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}\p{M}]+/gu, ' ')
    .trim() || name.trim();

/** The most recently active first. Groups in which the bot is turned off are left out. */
async function knownChats({ sessions, store }: Core): Promise<Known[]> {
  const chats = await sessions.select(selectSessions`
    WHERE s.chat_key IS NOT NULL AND NOT EXISTS (SELECT 1 FROM places p WHERE p.place = s.place AND p.allowed = 0)
    ORDER BY s.updated_at DESC, s.id`);
  const people = await store.all<{ id: string; name: string; handle: string | null }>(sql`
    SELECT p.id, p.name, p.handle FROM people p JOIN sessions s
    ON s.chat_key = p.platform || ':dm:' || SUBSTR(p.id, LENGTH(p.platform) + 2)`);
  const personById = new Map(people.map((person) => [person.id, person]));
  const nameByKey = new Map(chats.map(({ address, name }) => [addressKey(address), name]));
  return chats.map((chat) => {
    const { address, name } = chat;
    const person = address.type === 'dm' ? personById.get(`${address.platform}:${address.chat}`) : undefined;
    const wider = person?.name ?? nameByKey.get(addressKey({ ...address, thread: undefined }));
    return { chat, names: [...new Set([name, wider ?? ''])].filter(Boolean), handle: person?.handle ?? undefined };
  });
}

const isReachable = ({ chat }: Known): boolean => !isLocal(chat.address.platform);

function hasId({ chat: { id, address }, handle }: Known, typed: string): boolean {
  const { platform, chat, thread } = address;
  const bare = thread ? [thread, `${chat}:${thread}`] : [chat, placeOf(address)];
  const ids = [id, addressKey(address), ...bare, ...bare.map((each) => `${platform}:${each}`)];
  return ids.includes(typed) || (handle !== undefined && typed.toLowerCase() === `@${handle}`);
}

/** A group's topics bear its name too, and then the group is meant. */
function withoutTopics(found: readonly Known[]): Known[] {
  const keys = new Set(found.map(({ chat }) => addressKey(chat.address)));
  return found.filter(({ chat: { address } }) => !address.thread || !keys.has(addressKey({ ...address, thread: '' })));
}

function byName(known: readonly Known[], typed: string): Known[] {
  const whole = simplified(typed);
  if (whole.length > longestName) return [];
  let rest = whole;
  let ofKind = known;
  for (const [words, isOfKind] of kinds) {
    const shorter = rest.replace(words, '').replace(/ +/g, ' ').trim();
    if (shorter !== rest) ofKind = ofKind.filter(({ chat }) => isOfKind(chat));
    rest = shorter;
  }
  const words = rest.split(' ').filter(Boolean);
  const isExactly = ({ names }: Known, wanted: string): boolean => names.some((name) => simplified(name) === wanted);
  const hasWords = ({ chat, names, handle = '' }: Known): boolean =>
    words.every((word) => hasName(simplified([...names, handle, chat.address.platform].join(' ')), word));
  const partly = words.length > 0 || ofKind.length < known.length ? ofKind.filter(hasWords) : [];
  const found = withoutTopics(partly.length > 0 ? partly : known.filter((each) => isExactly(each, whole)));
  // Anyone can take any display name, so a person's never wins over another match.
  if (found.some(({ chat }) => chat.address.type === 'dm')) return found;
  const exact = found.filter((each) => isExactly(each, whole) || isExactly(each, rest));
  return exact.length > 0 ? exact : found;
}

function matching(known: readonly Known[], typed: string): Known[] {
  const identified = known.filter((each) => hasId(each, typed));
  // Anyone could put another's handle or id in a name.
  const isId = /^(@|chat_|-?\d{5,}$)/.test(typed);
  return identified.length > 0 || isId ? identified : byName(known.filter(isReachable), typed);
}

/** Those of the chats with these ids that a name could mean. */
export async function chatsNamed(core: Core, name: string, among: readonly string[]): Promise<Session[]> {
  const known = (await knownChats(core)).filter(({ chat }) => among.includes(chat.id));
  return matching(known, name.trim()).map(({ chat }) => chat);
}

/** Names a chat on one line. Other people chose its name, so a model must get this as text from outside. */
export function showChat({ id, name, address: { platform, type, thread } }: Session): string {
  return `${JSON.stringify(oneLine(name))} (${platform} ${thread ? `topic ${thread}` : type}, ${id})`;
}

/**
 * Throws a `UserError` unless an owner asks and exactly one chat is meant. In an owner's private chat, the error lists
 * the candidates.
 */
export async function findChat(
  core: Core,
  name: string,
  { session, actor }: { session: Session; actor: Actor },
): Promise<Session> {
  if (!actor.people.some((person) => core.authority.isOwner(person))) throw new UserError(texts.ownerOnly);
  const typed = name.trim();
  const known = await knownChats(core);
  const reachable = known.filter(isReachable);
  const found = matching(known, typed);
  if (found[0] && found.length === 1) return found[0].chat;

  const problem = (found.length > 0 ? texts.ambiguous : texts.unknown)(oneLine(typed));
  if (!isOwnersDm(core.authority, session.address)) throw new UserError(lines(problem, texts.askInPrivate));
  const candidates = found.length > 0 ? found : reachable.filter(({ chat }) => chat.id !== session.rootId);
  if (candidates.length === 0) throw new UserError(problem);
  const rows = candidates
    .slice(0, mostListed)
    .map(({ chat, handle }) => showChat(chat) + (handle ? ` @${handle}` : ''));
  throw new QuotingError(lines(problem, texts.choose, ...rows), {
    ...outside('tool'),
    private: { rank: ownerRank, to: [] },
  });
}

/** A call's arguments for a card, with the chat's name beside its id. */
export async function withChatShown({ sessions }: Core, input: { to: string }): Promise<Record<string, unknown>> {
  const chat = await sessions.get(input.to);
  return { ...input, to: chat ? showChat(chat) : input.to };
}
