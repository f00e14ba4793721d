// Puts what each chat missed ahead of what it says now, for dialects that can read a history.
import { waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { AdapterHost, KnownChat } from '../adapter.ts';
import { awaySince, Backfill, type ChatPlace, chatKey, findGaps, type Gap } from '../backfill.ts';
import type { Bot, Dialect, Hear, PartialSession } from './dialect.ts';

/** After this a chat's new messages go ahead, and its history follows when it comes. */
const longestHoldMs = 1000;

function placeOf({ isDirect, userId = '', guildId = '', channelId = guildId, thread }: PartialSession): ChatPlace {
  return isDirect ? { type: 'dm', chat: userId } : { type: 'group', chat: channelId, thread };
}

interface Hold {
  released: Promise<void>;
  /** The ids of the messages that came live, which the history has too. */
  heard: Set<string | undefined>;
}

/** Makes up for one break. It is made when the break begins, before new messages hide where each chat stopped. */
export class CatchUp {
  readonly #dialect: Dialect;
  readonly #host: AdapterHost;
  readonly #hear: Hear;
  readonly #signal: AbortSignal;
  readonly #holds = new Map<string, Hold>();
  readonly #backfill: Backfill;
  /** Resolves to the known chats' keys, once their gaps are added. */
  readonly #begun: Promise<Set<string>>;
  /** Is set until all gaps are added. */
  #listing?: Promise<void>;
  /** Is called when the bot is online. */
  start: (bot: Bot) => void = () => {};

  constructor(dialect: Dialect, host: AdapterHost, hear: Hear, signal: AbortSignal) {
    this.#dialect = dialect;
    this.#host = host;
    this.#hear = hear;
    this.#signal = signal;
    const online = new Promise<Bot>((resolve) => {
      this.start = resolve;
    });
    this.#backfill = new Backfill(async (gap) => this.#read(await online, gap));
    const known = host.knownChats().catch((error): KnownChat[] => {
      host.log.warn(`What was said while Errand was away cannot be read: ${messageOf(error)}`);
      return [];
    });
    this.#begun = Promise.all([online, known]).then(([, chats]) => {
      this.#backfill.add(findGaps(chats), dialect.mostEager);
      return new Set(chats.map(({ address }) => chatKey(address)));
    });
    this.#listing = Promise.all([online, known]).then(([bot, chats]) => this.#addOthers(bot, chats));
  }

  hear(...[known, read]: Parameters<Hear>): ReturnType<Hear> {
    const hold = this.#holdOf(placeOf(known));
    if (!hold) return this.#hear(known, read);
    hold.heard.add(known.messageId);
    return hold.released.then(() => this.#hear(known, read));
  }

  #holdOf(place: ChatPlace): Hold | undefined {
    const key = chatKey(place);
    const existing = this.#holds.get(key);
    if (existing) return existing;
    const fill = (): Promise<void> | undefined => this.#backfill.fill(place);
    const listing = this.#listing;
    const filled = listing ? this.#begun.then((known) => (known.has(key) ? fill() : listing.then(fill))) : fill();
    if (!filled) return undefined;
    const hold: Hold = { released: waitAtMost(longestHoldMs, filled), heard: new Set() };
    this.#holds.set(key, hold);
    void Promise.all([filled, hold.released]).then(() => this.#holds.delete(key));
    return hold;
  }

  /** A first start reads nothing, since all that was said so far came before Errand. */
  async #addOthers(bot: Bot, known: readonly KnownChat[]): Promise<void> {
    const asked = known.length > 0 ? this.#dialect.activeChats?.(bot, awaySince(known)) : undefined;
    const others = await asked?.catch((error) => this.#skip('the list of chats', error));
    if (others) this.#backfill.add(findGaps(known, others).slice(known.length));
    this.#listing = undefined;
  }

  async #read(bot: Bot, gap: Gap): Promise<void> {
    if (this.#signal.aborted) return;
    const key = chatKey(gap.address);
    const hear: Hear = async (known, read) =>
      // The queue has logged an event that it gave up.
      this.#holds.get(key)?.heard.has(known.messageId) ? undefined : this.#hear(known, read).catch(() => undefined);
    await this.#dialect.replay?.(bot, gap, hear).catch((error) => this.#skip(`the history of ${key}`, error));
  }

  /** Histories are an extension or a permission that many bots lack, so a refusal needs no warning. */
  #skip(what: string, error: unknown): undefined {
    this.#host.log.debug(`Could not read ${what}. ${this.#dialect.explain(error).reason}`);
  }
}
