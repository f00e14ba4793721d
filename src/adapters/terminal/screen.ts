// Where lines are typed and shown: a line editor on a terminal, and plain lines anywhere else.
import type { Readable, Writable } from 'node:stream';
import type { Completion } from './completion.ts';

export interface Screen {
  /** Adds text for good, above the line being typed. */
  print(text: string): void;
  /** Asks for `live` again. */
  refresh(): void;
  close(): void;
}

export interface ScreenOwner {
  /** Disposable text above the prompt, within the given size. */
  live(columns: number, rows: number): string;
  /** The first character of a line was typed. */
  begin(): void;
  /** The line was cleared without being sent. */
  abandon(): void;
  submit(line: string): void;
  complete(line: string): Completion;
  /** What stands for a long paste in the line. */
  namePaste(number: number, lineCount: number): string;
  escape(): void;
  exit(): void;
  /** Piped input has run out. */
  end(): void;
}

export function openPlainScreen(input: Readable, output: Writable, owner: ScreenOwner): Screen {
  let line = '';

  function read(chunk: string): void {
    for (const part of chunk.split(/(?<=\n)/)) {
      if (line === '') owner.begin();
      line += part;
      if (part.endsWith('\n')) submit();
    }
  }

  function submit(): void {
    owner.submit(line);
    line = '';
  }

  function end(): void {
    submit();
    owner.end();
  }

  input.setEncoding('utf8').on('data', read).on('end', end).resume();
  return {
    print: (text) => output.write(`${text}\n`),
    refresh() {},
    close: () => input.off('data', read).off('end', end).pause(),
  };
}
