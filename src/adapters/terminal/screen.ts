// Where lines are typed and shown: a line editor on a terminal, and plain lines anywhere else.
import type { Readable, Writable } from 'node:stream';
import type { AdapterHost } from '../adapter.ts';

export interface Screen {
  /** Prints text that stays, above the line being typed. */
  print(text: string): void;
  /** Redraws the live text. */
  refresh(): void;
  close(): void;
}

export interface ScreenHandlers {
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

export function openPlainScreen(input: Readable, output: Writable, handlers: ScreenHandlers): Screen {
  let line = '';

  function read(chunk: string): void {
    for (const part of chunk.split(/(?<=\n)/)) {
      if (line === '') handlers.begin();
      line += part;
      if (part.endsWith('\n')) submit();
    }
  }

  function submit(): void {
    handlers.submit(line);
    line = '';
  }

  function end(): void {
    submit();
    handlers.end();
  }

  input.setEncoding('utf8').on('data', read).on('end', end).resume();
  return {
    print: (text) => output.write(`${text}\n`),
    refresh() {},
    close: () => input.off('data', read).off('end', end).pause(),
  };
}

export interface Completion {
  /** The line, completed as far as all candidates agree. */
  line: string;
  candidates: string[];
}

/** Completes a command's name or its first argument. */
export function complete(line: string, host: Pick<AdapterHost, 'commands' | 'complete'>): Completion {
  const [whole, command = '', argument] = /^\/(\S*)(?: +(\S*))?$/.exec(line) ?? [];
  if (whole === undefined) return { line, candidates: [] };
  const typed = argument ?? `/${command}`;
  const candidates =
    argument === undefined
      ? host.commands.map(({ name }) => `/${name}`).filter((name) => name.startsWith(typed.toLowerCase()))
      : host.complete(command, argument);
  const shared = candidates.length === 1 ? `${candidates[0]} ` : commonStart(candidates);
  const completed = shared.length > typed.length ? line.slice(0, line.length - typed.length) + shared : line;
  return { line: completed, candidates };
}

function commonStart([first = '', ...others]: readonly string[]): string {
  const differsAt = first.split('').findIndex((character, index) => others.some((other) => other[index] !== character));
  return differsAt < 0 ? first : first.slice(0, differsAt);
}
