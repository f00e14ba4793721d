import { randomUUID } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { ReadStream, WriteStream } from 'node:tty';
import type { Address, Person } from '../../chat.ts';
import { pause, untilAborted } from '../../util/async.ts';
import { printable } from '../../util/printable.ts';
import type { Language, Text } from '../../util/text.ts';
import type { Adapter, AdapterHost, Inbound, InboundMessage } from '../adapter.ts';
import { toStyled } from '../markdown/render.ts';
import { answerIn, type Card } from './cards.ts';
import { openEditor } from './editor.ts';
import { type Chunk, painter } from './render.ts';
import { complete, openPlainScreen, type Screen, type ScreenHandlers } from './screen.ts';
import { View } from './view.ts';

const keyHelp: Text = {
  en: '/help lists commands · Tab completes · Esc stops a reply · Ctrl-C quits',
  zh: '/help 查看命令 · Tab 补全 · Esc 停止回复 · Ctrl-C 退出',
};

const notStored: Text = {
  en: 'That could not be saved yet. Errand keeps trying.',
  zh: '暂时无法保存，Errand 会继续重试。',
};

function pasted(number: number, lineCount: number): Text {
  return {
    en: `[paste ${number}: ${lineCount} ${lineCount === 1 ? 'line' : 'lines'}]`,
    zh: `[粘贴 ${number}：${lineCount} 行]`,
  };
}

interface TerminalOptions {
  input: Readable;
  output: Writable;
  onExit(): void;
  /** The language of the terminal's own hints. */
  language?(): Language;
}

interface TerminalAdapter extends Adapter<Chunk> {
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

  function screenHandlers(host: AdapterHost, signal: AbortSignal): ScreenHandlers {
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
        // If a card came after the line was begun, it is the last message, and the line must not quote it.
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
      const handlers = screenHandlers(host, signal);
      if (input instanceof ReadStream && output instanceof WriteStream && process.env.TERM !== 'dumb') {
        view.note(keyHelp[language()]);
        screen = openEditor(input, output, handlers, paint);
      } else screen = openPlainScreen(input, output, handlers);
      host.reportHealth({ state: 'up' });
      await untilAborted(signal);
      view.stopTyping();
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

const address: Address = { platform: 'terminal', type: 'dm', chat: 'owner' };
const sender: Person = { id: 'terminal:owner', name: 'Owner' };

const retryMs = 1000;

function messageEvent(text: string, quoted?: { id: string; text: string }): InboundMessage {
  const id = randomUUID();
  const quote = quoted && { id: quoted.id, text: quoted.text, fromBot: true };
  return { type: 'inbound:message', key: id, id, address, sender, text, at: Date.now(), mentionsBot: false, quote };
}

function pressEvent(data: string): Inbound {
  return { type: 'inbound:press', key: randomUUID(), address, sender, data };
}

interface Emitter {
  /** Resolves to the host's answer once the event is stored, or to nothing if Errand stops first. */
  emit(event: Inbound): Promise<string | undefined>;
  /** Resolves when every event so far has had its chance. */
  settled(): Promise<unknown>;
}

/** Nothing else will deliver a typed line again, so each is retried here, in order, until it is stored. */
function createEmitter(host: AdapterHost, signal: AbortSignal, onDelay: () => void): Emitter {
  let last: Promise<string | undefined> = Promise.resolve(undefined);

  async function store(event: Inbound, attempt = 1): Promise<string | undefined> {
    try {
      return await host.emit(event);
    } catch (error) {
      host.log.debug('A typed line could not be stored.', { error });
      if (attempt === 1) onDelay();
      await pause(retryMs, signal);
      return signal.aborted ? undefined : store(event, attempt + 1);
    }
  }

  return {
    emit(event) {
      last = last.then(() => store(event));
      return last;
    },
    settled: () => last,
  };
}
