// Passes messages and joins on in order: a server's join, then what a chat missed, then what it says now.
import { type Client, DiscordAPIError, type Guild } from 'discord.js';
import pLimit from 'p-limit';
import { messageOf } from '../../util/errors.ts';
import type { Log } from '../../util/log.ts';
import type { Text } from '../../util/text.ts';
import type { Intake } from '../intake.ts';
import { findGaps, type Gap, type KnownChats, oldestBackfillMs, readGap } from './backfill.ts';
import { joinOf } from './joins.ts';
import { dmScene, serverScene } from './scene.ts';
import { type DiscordMessage, isFromPerson, platform, type Scene, toFault, toInbound } from './translate.ts';

type Window = Pick<Gap, 'type' | 'id'>;

export interface Receiver {
  message(message: DiscordMessage): void;
  join(guild: Guild): void;
}

interface Options {
  intake: Intake;
  log: Log;
  /** As they were before this connection stored anything. */
  known: KnownChats;
  joinAdvice?: Text;
  signal: AbortSignal;
}

const parallelBackfills = 3;
// Each costs a request, and Discord objects to many. The others catch up when they next speak.
const mostDmsBackfilledUnasked = 100;

function laneOf({ type, id }: Window): string {
  return `${type} ${id}`;
}

export function startReceiving(client: Client<true>, { intake, log, known, joinAdvice, signal }: Options): Receiver {
  const gaps = new Map(findGaps(client, known, Date.now()).map((gap) => [laneOf(gap), gap]));
  const mutex = new Map<string, Promise<void>>();

  function inOrder(lane: string, job: () => Promise<void>): Promise<void> {
    const done = (mutex.get(lane) ?? Promise.resolve())
      .then(() => (signal.aborted ? undefined : job()))
      .catch((error) => {
        // Channels that are hidden from the bot, or deleted, are an everyday thing.
        const level = error instanceof DiscordAPIError && [403, 404].includes(error.status) ? 'debug' : 'warn';
        if (!signal.aborted) log[level](`Could not read Discord ${lane}: ${messageOf(error)}`);
      })
      .finally(() => mutex.get(lane) === done && mutex.delete(lane));
    mutex.set(lane, done);
    return done;
  }

  async function pass({ type, id }: Window, messages: DiscordMessage[]): Promise<void> {
    if (messages.length === 0) return;
    let scene: Scene | undefined;
    for (const message of messages) {
      try {
        scene ??= type === 'dm' ? dmScene(client, id) : await serverScene(client, id);
        await mutex.get(`server ${scene.address.server}`);
        const event = toInbound(message, scene);
        if (event) intake.post(event);
      } catch (error) {
        // What a lost connection cut short is read again by the next one.
        if (signal.aborted) return;
        const address = scene?.address ?? { platform, type, chat: id, server: message.guild_id };
        intake.post(toFault(message, { address, botId: client.user.id }, error));
      }
    }
  }

  async function catchUp(lane: string): Promise<void> {
    const gap = gaps.get(lane);
    if (!gap) return;
    gaps.delete(lane);
    await inOrder(lane, async () => pass(gap, (await readGap(client.rest, gap)).filter(isFromPerson)));
  }

  function join(guild: Guild): void {
    void inOrder(`server ${guild.id}`, async () => intake.post({ ...(await joinOf(guild)), advice: joinAdvice }));
  }

  const awaySince = known.reduce((time, chat) => Math.max(time, chat.lastMessageAt), Date.now() - oldestBackfillMs);
  for (const guild of client.guilds.cache.values()) if (guild.joinedTimestamp > awaySince) join(guild);
  const ofType = (type: Gap['type']): Gap[] => [...gaps.values()].filter((gap) => gap.type === type);
  const due = [...ofType('group'), ...ofType('dm').slice(0, mostDmsBackfilledUnasked)];
  void pLimit(parallelBackfills).map(due.map(laneOf), catchUp);

  return {
    join,
    message(message) {
      if (!isFromPerson(message)) return;
      const window: Window = message.guild_id
        ? { type: 'group', id: message.channel_id }
        : { type: 'dm', id: message.author.id };
      // A chat that speaks does not wait for its turn among the backfills.
      void catchUp(laneOf(window));
      void inOrder(laneOf(window), () => pass(window, [message]));
    },
  };
}
