// Turns a terminal's bytes into keys and whole pastes.
import { emitKeypressEvents, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';

export const pasteMarking = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

const pasteStart = '\x1b[200~';
const pasteEnd = '\x1b[201~';

interface KeyListener {
  key(character: string | undefined, key: Key): void;
  pasteBegins(): void;
  paste(text: string): void;
}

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
