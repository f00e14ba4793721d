// Matrix has only rooms. One counts as a DM while it is marked as direct and nobody else is in it or invited.
import { KeyedMutex } from '../../util/async.ts';
import type { HttpError } from './common.ts';
import { type Bot, httpOf } from './dialect.ts';

/** The rooms that are marked as direct, by person. The last is the one in use. */
type Direct = Record<string, string[]>;

const changes = new KeyedMutex();

export function roomPath(room: string, ...rest: string[]): string {
  return `/client/v3/rooms/${[room, ...rest].map(encodeURIComponent).join('/')}`;
}

const directPath = (bot: Bot): string => `/client/v3/user/${encodeURIComponent(bot.selfId)}/account_data/m.direct`;

/** Gives nothing if it does not exist, or if the bot may not see it. */
export function lookUp<Result>(bot: Bot, path: string): Promise<Result | undefined> {
  return httpOf(bot)
    .get<Result>(path)
    .catch((error: HttpError) => {
      if ([403, 404].includes(Number(error.response?.status))) return undefined;
      throw error;
    });
}

async function directRooms(bot: Bot, person: string): Promise<string[]> {
  return (await lookUp<Direct>(bot, directPath(bot)))?.[person] ?? [];
}

async function holdsOnly(bot: Bot, room: string, person: string): Promise<boolean> {
  type Members = { chunk: { state_key: string; content: { membership: string } }[] };
  const { chunk = [] } = (await lookUp<Members>(bot, roomPath(room, 'members'))) ?? {};
  const present = chunk.filter(({ content }) => ['join', 'invite'].includes(content.membership));
  return present.length === 2 && present.every(({ state_key }) => [bot.selfId, person].includes(state_key));
}

export function markDirect(bot: Bot, room: string, person: string): Promise<void> {
  return changes.run(bot.selfId, async () => {
    const direct = (await lookUp<Direct>(bot, directPath(bot))) ?? {};
    const others = (direct[person] ?? []).filter((each) => each !== room);
    await httpOf(bot).put(directPath(bot), { ...direct, [person]: [...others, room] });
  });
}

/** Whether `person` has just written in a DM. Her answers then go to that room. */
export async function enterDm(bot: Bot, room: string, person: string): Promise<boolean> {
  const rooms = await directRooms(bot, person);
  if (!rooms.includes(room) || !(await holdsOnly(bot, room, person))) return false;
  if (rooms.at(-1) !== room) await markDirect(bot, room, person);
  return true;
}

/** Invites the person to a new room if there is none that is still private. */
export async function dmWith(bot: Bot, person: string): Promise<string> {
  for (const room of (await directRooms(bot, person)).toReversed()) if (await holdsOnly(bot, room, person)) return room;
  const room: string = await bot.internal.createRoom({ is_direct: true, preset: 'private_chat', invite: [person] });
  await markDirect(bot, room, person);
  return room;
}
