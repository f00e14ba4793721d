import type { AdapterHost } from '../adapter.ts';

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
