// Readline edits the line and knows where the cursor is. The live text is the upper part of its prompt, so that
// wrapping and redrawing are readline's work too.
import {
  clearScreenDown,
  createInterface,
  cursorTo,
  emitKeypressEvents,
  type Interface,
  type Key,
  moveCursor,
} from 'node:readline';
import { PassThrough } from 'node:stream';
import type { ReadStream, WriteStream } from 'node:tty';
import { printable } from '../../util/printable.ts';
import type { Paint } from './render.ts';
import type { Screen, ScreenHandlers } from './screen.ts';

const longestInlinePaste = 300;

export function openEditor(input: ReadStream, output: WriteStream, handlers: ScreenHandlers, paint: Paint): Screen {
  const prompt = paint('cyan', '› ');
  // Readline gets only the keys that are passed on to it.
  const editor = createInterface({ input: new PassThrough(), output, terminal: true, historySize: 200 });
  const pastes = new Map<string, string>();
  const read = createKeyboard({ key: press, pasteBegins: noteBeginning, paste });

  function show(text: string): void {
    editor.setPrompt(text);
    editor.prompt(true);
  }

  function promptWithLiveText(): string {
    const columns = output.columns || 80;
    const lineRows = Math.ceil((2 * editor.line.length + 3) / columns);
    const live = handlers.live(columns, Math.max(1, (output.rows || 24) - lineRows - 1));
    return live ? `${live}\n${prompt}` : prompt;
  }

  function refresh(): void {
    const wanted = promptWithLiveText();
    if (wanted !== editor.getPrompt()) show(wanted);
  }

  /** Gives the number of rows that readline believes the cursor to be below the top of its prompt. */
  function erase(): number {
    show(prompt);
    const { rows } = editor.getCursorPos();
    moveCursor(output, 0, -rows);
    cursorTo(output, 0);
    clearScreenDown(output);
    return rows;
  }

  function print(text: string): void {
    output.cork();
    const rows = erase();
    output.write(`${text}\n${'\n'.repeat(rows)}`);
    show(promptWithLiveText());
    output.uncork();
  }

  function noteBeginning(): void {
    if (editor.line === '') handlers.begin();
  }

  function afterEditing(): void {
    if (editor.line === '') handlers.abandon();
    refresh();
  }

  function paste(text: string): void {
    const content = text.replace(/\n+$/, '');
    if (content.length <= longestInlinePaste && !/\p{Cc}/u.test(content)) editor.write(content);
    else {
      const name = handlers.namePaste(pastes.size + 1, content.split('\n').length);
      pastes.set(name, content);
      editor.write(name);
    }
    afterEditing();
  }

  function completeLine(): void {
    const { line, candidates } = handlers.complete(editor.line);
    if (line !== editor.line) {
      editor.write(null, { ctrl: true, name: 'e' });
      editor.write(null, { ctrl: true, name: 'u' });
      editor.write(line);
    } else if (candidates.length > 1) print(paint('dim', printable(candidates.join('  '))));
  }

  function send(): void {
    if (editor.line === '') return;
    const line = editor.line.replace(/\[[^[\]]+\]/g, (name) => pastes.get(name) ?? name);
    show(prompt);
    editor.write(null, { name: 'return' });
    handlers.submit(line);
    show(promptWithLiveText());
  }

  function press(character: string | undefined, key: Key): void {
    if (key.ctrl && (key.name === 'c' || (key.name === 'd' && editor.line === ''))) handlers.exit();
    else if (key.ctrl && key.name === 'z') suspend();
    else if (key.name === 'escape') handlers.escape();
    else if (key.name === 'tab') completeLine();
    else if (key.name === 'return' || key.name === 'enter') send();
    else {
      noteBeginning();
      editor.write(character, key);
      afterEditing();
    }
  }

  function takeTerminal(): void {
    input.setRawMode(true);
    output.write(pasteMarking.on);
  }

  function returnTerminal(): void {
    output.write(pasteMarking.off);
    input.setRawMode(false);
  }

  /** Stops the whole process group, as the terminal itself would, and carries on from here after `fg`. */
  function suspend(): void {
    if (process.platform === 'win32') return;
    const rows = erase();
    returnTerminal();
    process.kill(0, 'SIGTSTP');
    takeTerminal();
    output.write('\n'.repeat(rows));
    show(promptWithLiveText());
  }

  takeTerminal();
  process.once('exit', returnTerminal);
  input.setEncoding('utf8').on('data', read).on('end', handlers.exit).resume();
  show(promptWithLiveText());

  return {
    print,
    refresh,
    close() {
      erase();
      returnTerminal();
      process.off('exit', returnTerminal);
      input.off('data', read).off('end', handlers.exit).pause();
      editor.close();
    },
  };
}

const pasteMarking = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

const pasteStart = '\x1b[200~';
const pasteEnd = '\x1b[201~';

interface KeyListener {
  key(character: string | undefined, key: Key): void;
  pasteBegins(): void;
  paste(text: string): void;
}

/** Turns a terminal's bytes into keys and whole pastes. */
export function createKeyboard(listener: KeyListener): (chunk: string) => void {
  const decoder = new PassThrough();
  let pasted: string[] | undefined;

  // The default wait for the rest of a sequence, half a second, would make Esc feel broken.
  emitKeypressEvents(decoder, { escapeCodeTimeout: 80 } as unknown as Interface);
  decoder.on('keypress', (character: string | undefined, key: Key) => {
    if (key.sequence === pasteStart) {
      pasted = [];
      listener.pasteBegins();
    } else if (key.sequence === pasteEnd) {
      const text = pasted?.join('') ?? '';
      pasted = undefined;
      listener.paste(text.replace(/\r\n?/g, '\n'));
    } else if (pasted) pasted.push(key.sequence ?? '');
    else listener.key(character, key);
  });

  return (chunk) => decoder.emit('data', pasted ? chunk : markPaste(chunk));
}

/** Nobody types several lines at once, so they are a paste from a terminal that does not mark them. */
function markPaste(chunk: string): string {
  const text = chunk.trimEnd();
  if (chunk.includes('\x1b') || !/[\r\n]/.test(text.trimStart())) return chunk;
  return pasteStart + text + pasteEnd + chunk.slice(text.length);
}
