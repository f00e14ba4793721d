// People and rooms, so that a test reads as what they do and see.
import { expect } from 'vitest';
import type { Account, PlatformStandIn, Room, SayOptions, Seen } from '../standins/platform.ts';
import type { Bot } from './bot.ts';
import { until } from './until.ts';

interface Stage {
  platform: PlatformStandIn;
  bot: Bot;
}

type Pattern = string | RegExp;

const matches = (text: string, pattern: Pattern) =>
  typeof pattern === 'string' ? text.includes(pattern) : pattern.test(text);
const isOpenCard = ({ text }: Seen) => /To answer, quote this|引用本消息/.test(text);

export class Chat {
  readonly stage: Stage;
  readonly room: Room;

  constructor(stage: Stage, room: Room) {
    this.stage = stage;
    this.room = room;
  }

  /** What the bot has said here, as people see it now. */
  get messages(): Seen[] {
    return this.stage.platform.seen(this.room).filter(({ id }) => !this.stage.bot.superseded.has(id));
  }

  get texts(): string[] {
    return this.messages.map(({ text }) => text);
  }

  topic(thread: string): Chat {
    return new Chat(this.stage, { ...this.room, thread });
  }

  /** Waits for such a message and gives the newest. With `times`, it then lets the bot settle and counts them. */
  async sees(pattern: Pattern, { times }: { times?: number } = {}): Promise<Seen> {
    const found = () => this.messages.filter(({ text }) => matches(text, pattern));
    await until(
      () => found().length >= (times ?? 1),
      () => this.explain(`${pattern}`),
    );
    if (times !== undefined) {
      await this.settle();
      expect(found(), this.explain(`${pattern}, ${times} times`)).toHaveLength(times);
    }
    return found().at(-1) as Seen;
  }

  /** Lets the bot settle first. */
  async neverSees(pattern: Pattern): Promise<void> {
    await this.settle();
    expect(this.texts.filter((text) => matches(text, pattern))).toEqual([]);
  }

  async settle(): Promise<void> {
    await this.stage.bot.settle();
    await this.stage.platform.catchUp?.();
  }

  explain(what: string): string {
    const log = this.stage.bot.logs.join('\n');
    return `${what} in ${this.room.type} ${this.room.id}, which has:\n${this.texts.join('\n---\n')}\nThe log:\n${log}`;
  }
}

/** One person in one room. */
export class Seat extends Chat {
  readonly account: Account;

  constructor(stage: Stage, room: Room, account: Account) {
    super(stage, room);
    this.account = account;
  }

  /** Resolves to the message's id, once the bot has stored it. */
  async says(text: string, options?: SayOptions): Promise<string> {
    const id = await this.stage.platform.say(this.account, this.room, text, options);
    await this.stage.bot.received(id);
    return id;
  }

  /** Says it, lets the bot settle, and gives all that the bot has said here since. */
  async asks(text: string, options?: SayOptions): Promise<string> {
    const before = new Set(this.messages.map(({ id }) => id));
    await this.says(text, options);
    await this.settle();
    const since = this.messages.filter(({ id }) => !before.has(id));
    return since.map((message) => message.text).join('\n');
  }

  /** The newest open card here with this in it, or one that was found earlier. */
  card(which: Pattern | Seen = ''): Card {
    return new Card(this, which);
  }
}

export class Card {
  readonly #seat: Seat;
  readonly #which: Pattern | Seen;

  constructor(seat: Seat, which: Pattern | Seen) {
    this.#seat = seat;
    this.#which = which;
  }

  /** Waits for it, and gives it as it looks now. */
  async find(): Promise<Seen> {
    const which = this.#which;
    if (typeof which !== 'string' && 'id' in which) return structuredClone(which);
    const look = () => this.#seat.messages.findLast((message) => isOpenCard(message) && matches(message.text, which));
    return structuredClone(await until(look, () => this.#seat.explain(`a card for ${which}`)));
  }

  /** Resolves to what the bot told whoever pressed. */
  async press(label: string): Promise<string> {
    const { stage, account, room } = this.#seat;
    const card = await this.find();
    const button = card.buttons.find((each) => each.label === label);
    if (!button) throw new Error(`The card has no "${label}" button:\n${card.text}`);
    return stage.platform.press(account, room, card.id, button.data);
  }

  async quote(words: string): Promise<string> {
    await this.find();
    // The bot knows a quoted card by the id in its receipt.
    await this.#seat.stage.bot.delivered();
    return this.#seat.says(words, { quote: (await this.find()).id });
  }

  approve(): Promise<string> {
    return this.#seat.stage.platform.hasButtons ? this.press('Approve') : this.quote('approve');
  }

  deny(): Promise<string> {
    return this.#seat.stage.platform.hasButtons ? this.press('Deny') : this.quote('deny');
  }
}

export class Member {
  readonly account: Account;
  readonly dm: Seat;
  /** Such as `telegram:1001`. */
  readonly id: string;

  constructor(stage: Stage, account: Account) {
    this.account = account;
    this.id = `${stage.platform.platform}:${account.id}`;
    this.dm = new Seat(stage, { type: 'dm', id: account.id }, account);
  }

  in({ stage, room }: Chat): Seat {
    return new Seat(stage, room, this.account);
  }
}
