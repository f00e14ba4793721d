import type { Readable, Writable } from 'node:stream';
import { ReadStream, WriteStream } from 'node:tty';
import { untilAborted } from '../../util/async.ts';
import { printable } from '../../util/printable.ts';
import type { Language } from '../../util/text.ts';
import type { Adapter, AdapterHost } from '../adapter.ts';
import { toStyled } from '../markdown/styled.ts';
import { answerIn, type Card } from './cards.ts';
import { complete } from './completion.ts';
import { openEditor } from './editor.ts';
import { address, createEmitter, messageEvent, pressEvent } from './inbound.ts';
import { type Piece, painter } from './render.ts';
import { openPlainScreen, type Screen, type ScreenOwner } from './screen.ts';
import { keyHelp, notStored, pasted } from './texts.ts';
import { View } from './view.ts';

interface TerminalOptions {
  input: Readable;
  output: Writable;
  onExit(): void;
  /** The language of the terminal's own hints. */
  language?(): Language;
}

interface TerminalAdapter extends Adapter<Piece> {
  /** Shows a line above the prompt. It also works before and after `run`. */
  print(line: string): void;
}

export function createTerminalAdapter({
  input,
  output,
  onExit,
  language = () => 'en',
}: TerminalOptions): TerminalAdapter {
  const paint = painter(output instanceof WriteStream && output.hasColors());
  let screen: Screen | undefined;
  const print = (text: string): unknown => (screen ? screen.print(text) : output.write(`${text}\n`));
  const view = new View({ print, refresh: () => screen?.refresh() }, paint, language);

  function screenOwner(host: AdapterHost, signal: AbortSignal): ScreenOwner {
    const emitter = createEmitter(host, signal, () => view.note(notStored[language()]));
    // A line answers only what was on the screen when it was begun, or a "y" meant for the model could approve a call.
    let cardsAtBeginning: readonly Card[] | undefined;

    async function submit(line: string, cards: readonly Card[]): Promise<void> {
      const answer = answerIn(line, cards);
      if (answer) {
        view.markAnswered(answer.card);
        const receipt = await emitter.emit(pressEvent(answer.button.data));
        if (receipt) view.showOutcome(receipt);
      } else if (line.trim()) {
        const reply = /^> +(\S.*)$/.exec(line.trim())?.[1];
        // With a card that came too late, the last message is that card.
        const quoted = cards.at(-1) ?? (view.cards.length === 0 ? view.lastMessage : undefined);
        await emitter.emit(reply && quoted ? messageEvent(reply, quoted) : messageEvent(line.trim()));
      }
    }

    return {
      live: (columns, rows) => view.live(columns, rows, cardsAtBeginning ?? view.cards),
      begin() {
        cardsAtBeginning = view.cards;
      },
      abandon() {
        cardsAtBeginning = undefined;
      },
      submit(line) {
        const cards = cardsAtBeginning ?? [];
        cardsAtBeginning = undefined;
        void submit(line, cards);
      },
      complete: (line) => complete(line, host),
      namePaste: (number, lineCount) => pasted(number, lineCount)[language()],
      escape: () => void emitter.emit(messageEvent('/stop')),
      exit: onExit,
      end: () => void emitter.settled().then(onExit),
    };
  }

  return {
    platform: address.platform,
    previewIntervalMs: 50,
    async run(host, signal) {
      if (signal.aborted) return;
      const owner = screenOwner(host, signal);
      if (input instanceof ReadStream && output instanceof WriteStream && process.env.TERM !== 'dumb') {
        view.note(keyHelp[language()]);
        screen = openEditor(input, output, owner, paint);
      } else screen = openPlainScreen(input, output, owner);
      host.reportHealth({ state: 'up' });
      await untilAborted(signal);
      screen.close();
      screen = undefined;
    },
    split: async (message) => [{ ...message, styled: await toStyled(message) }],
    send: async (_address, message) => view.show(message),
    edit: async (_address, id, message) => view.edit(id, message),
    typing: async () => view.typing(),
    preview: () => view.preview(),
    print: (line) => void print(printable(line)),
  };
}
