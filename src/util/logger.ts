import { messageOf, UserError } from './errors.ts';
import type { Log } from './log.ts';
import { printable } from './printable.ts';

const levels = ['debug', 'info', 'warn', 'error', 'silent'] as const;
type LogLevel = (typeof levels)[number];

const entriesKept = 200;
const longestKept = 4000;

type Mask = (text: string) => string;

interface LogOptions {
  /** Default: `ERRAND_LOG`, else `info`. */
  level?: string;
  mask: Mask;
  /** Gets each entry without a line end. Default: stderr. */
  write?(line: string): void;
}

export function createLog({ level = process.env.ERRAND_LOG, mask, write = console.error }: LogOptions): Log {
  const threshold = levels.indexOf(parseLevel(level));
  const kept: string[] = [];
  function method(name: LogLevel): Log['info'] {
    if (levels.indexOf(name) < threshold) return () => {};
    return (message, details = {}) => {
      const entries = Object.entries(details).filter(([, value]) => value !== undefined);
      const fields = entries.map(([key, value]) => `${key}=${field(value, mask)}`);
      const time = new Date().toISOString().replace(/\.\d+/, '');
      const line = [time, name.toUpperCase().padEnd(5), mask(message), ...fields].join(' ').replace(/\r?\n/g, '\\n');
      const frames = name === 'error' || threshold === 0 ? entries.flatMap(([, value]) => framesOf(value)) : [];
      const entry = printable(mask([line, ...frames].join('\n')));
      if (kept.push(entry.slice(0, longestKept)) > entriesKept) kept.shift();
      write(entry);
    };
  }
  return {
    debug: method('debug'),
    info: method('info'),
    warn: method('warn'),
    error: method('error'),
    recent: () => kept,
  };
}

function parseLevel(given: string | undefined): LogLevel {
  const level = levels.find((name) => name === (given?.trim().toLowerCase() || 'info'));
  if (!level) throw new UserError(`ERRAND_LOG is "${given}". Set it to one of ${levels.join(', ')}.`);
  return level;
}

/** Masks before it quotes: a secret is no longer recognised once it has been escaped. */
function field(value: unknown, mask: Mask): string {
  try {
    const json = JSON.stringify(value, (_, item) => {
      if (item instanceof Error) return mask(withCause(item));
      return typeof item === 'string' || typeof item === 'bigint' ? mask(String(item)) : item;
    });
    return String(json).replace(/^"([^\s"\\=]+)"$/, '$1');
  } catch {
    return '[circular]';
  }
}

function withCause({ message, cause }: Error): string {
  return cause === undefined || message.includes(messageOf(cause)) ? message : `${message}: ${messageOf(cause)}`;
}

/** Where an unexpected error came from. Its message is left out, so that it cannot add lines of its own. */
function framesOf(value: unknown): string[] {
  if (!(value instanceof Error) || value instanceof UserError) return [];
  const belowMessage = value.stack?.split('\n').slice(value.message.split('\n').length) ?? [];
  return belowMessage.filter((line) => line.startsWith('    at '));
}
