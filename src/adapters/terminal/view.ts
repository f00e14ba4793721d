// What the terminal chat shows: the lines that stay, the live text above the prompt, and which cards are open.
import { randomUUID } from 'node:crypto';
import { printable } from '../../util/printable.ts';
import type { Language, Text } from '../../util/text.ts';
import type { Preview } from '../adapter.ts';
import { toStyled } from '../markdown/render.ts';
import { flatten } from '../markdown/styled.ts';
import { type Card, nextNumber } from './cards.ts';
import { type Chunk, type Paint, renderButtons, renderCard, renderMessage, tail } from './render.ts';
import type { Screen } from './screen.ts';

const working: Text = { en: 'Working… (Esc stops)', zh: '处理中…（Esc 停止）' };

const howToAnswer: Text = {
  en: 'Type a number to answer, "> text" to reply, or just chat on.',
  zh: '输入编号并回车，或用“> 文字”回复。其他内容会发到聊天中。',
};

const howToReply: Text = {
  en: 'Type "> text" to answer, or just chat on.',
  zh: '用“> 文字”作答。其他内容会发到聊天中。',
};

const clearLineFirst: Text = {
  en: 'You began this line before the card came. Send or clear it, then answer.',
  zh: '这一行是在卡片出现前开始输入的。请先发送或清空，再作答。',
};

const typingMs = 5000;

export class View {
  /** Oldest first. */
  cards: readonly Card[] = [];
  lastMessage?: { id: string; text: string };
  readonly #screen: Pick<Screen, 'print' | 'refresh'>;
  readonly #paint: Paint;
  readonly #language: () => Language;
  /** Cards that were answered here. The reply to the press has shown their outcome, so their edit is not printed. */
  readonly #answered = new Set<string>();
  readonly #previews = new Map<Preview, string>();
  /** The latest form of an edited message, such as the progress of subtasks. What has scrolled by cannot change. */
  #status = '';
  #typing?: NodeJS.Timeout;

  constructor(screen: Pick<Screen, 'print' | 'refresh'>, paint: Paint, language: () => Language) {
    this.#screen = screen;
    this.#paint = paint;
    this.#language = language;
  }

  show(message: Chunk, id: string = randomUUID()): string {
    const body = renderMessage(message, this.#language(), this.#paint);
    const { text, buttons } = message;
    // A question without options is a card too, with an empty list of buttons.
    const card = buttons && { id, text, buttons, firstNumber: nextNumber(this.cards) };
    if (card) this.cards = [...this.cards.filter((open) => open.id !== id), card];
    // The reply takes the place of its preview, whether that is discarded before or after.
    if (message.markdown) this.#previews.clear();
    this.lastMessage = { id, text };
    this.#status = '';
    this.stopTyping();
    this.#screen.print(`${card ? renderCard(body, card, this.#paint) : body}\n`);
    return id;
  }

  edit(id: string, message: Chunk): void {
    const card = this.cards.find((open) => open.id === id);
    if (message.buttons?.length) {
      const isUnchanged =
        card?.text === message.text && JSON.stringify(card.buttons) === JSON.stringify(message.buttons);
      if (!isUnchanged) this.show(message, id);
    } else if (card) {
      this.cards = this.cards.filter((open) => open !== card);
      this.showOutcome(message.text.trimEnd().split('\n').at(-1) ?? '');
    } else if (!this.#answered.delete(id)) {
      this.#status = message.text;
      this.#screen.refresh();
    }
  }

  markAnswered({ id }: Card): void {
    if (this.cards.some((open) => open.id === id)) this.#answered.add(id);
    this.cards = this.cards.filter((open) => open.id !== id);
  }

  showOutcome(line: string): void {
    this.#screen.print(`${this.#paint('yellow', '┗')} ${printable(line)}\n`);
  }

  note(text: string): void {
    this.#screen.print(this.#paint('dim', printable(text)));
  }

  typing(): void {
    this.stopTyping();
    this.#typing = setTimeout(() => {
      this.stopTyping();
      this.#screen.refresh();
    }, typingMs).unref();
    this.#screen.refresh();
  }

  preview(): Preview {
    const preview: Preview = {
      update: async (markdown) => {
        this.#previews.set(preview, flatten(await toStyled({ text: markdown, markdown: true })));
        this.#screen.refresh();
      },
      discard: async () => {
        this.#previews.delete(preview);
        this.#screen.refresh();
      },
    };
    return preview;
  }

  /** `answerable` holds the cards that the line being typed may answer. */
  live(columns: number, rows: number, answerable: readonly Card[]): string {
    const language = this.#language();
    const streamed = [...this.#previews.values()].join('\n');
    const hint = this.#cardHint(answerable);
    const notes = [this.#typing && !streamed && working[language], this.#status, hint].filter(Boolean).join('\n');
    const footer = tail(notes, columns, Math.ceil(rows / 2));
    const room = rows - (footer ? footer.split('\n').length : 0);
    return [room > 0 && tail(streamed, columns, room), footer && this.#paint('dim', footer)].filter(Boolean).join('\n');
  }

  #cardHint(answerable: readonly Card[]): string | undefined {
    const newest = this.cards.at(-1);
    if (!newest) return undefined;
    if (!answerable.includes(newest)) return clearLineFirst[this.#language()];
    const isRightAbove = newest.id === this.lastMessage?.id;
    const reminder = isRightAbove ? [] : [newest.text.split('\n')[0], renderButtons(newest)];
    const how = newest.buttons.length > 0 ? howToAnswer : howToReply;
    return [...reminder, how[this.#language()]].filter(Boolean).join('\n');
  }

  stopTyping(): void {
    clearTimeout(this.#typing);
    this.#typing = undefined;
  }
}
