// What the pattern of a need matches, as in `bash(git log *)`, `edit_file(src/**)` or `network(*.npmjs.org)`.
import { posix } from 'node:path';
import type { Target } from '../../session/tool.ts';
import { matchesPathGlob } from '../../util/glob.ts';

/** One word of a shell command in which nothing is expanded, redirected or chained. */
const plainWord = /(?:[^\s'"`$\\;&|<>(){}#]|'[^']*'|"[^"`$\\]*"|(?<=\S)#)+/y;

/** Gives nothing unless the shell would run exactly one program, with these arguments. */
export function wordsOfCommand(command: string): string[] | undefined {
  const text = command.trim();
  const words: string[] = [];
  for (let at = 0; at < text.length; ) {
    plainWord.lastIndex = at;
    const word = plainWord.exec(text)?.[0];
    if (!word) return undefined;
    words.push(word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
    at = plainWord.lastIndex;
    while (text[at] === ' ' || text[at] === '\t') at++;
  }
  return words;
}

/** `*` stands for any text. Searching from left to right takes linear time, which a regular expression would not. */
function matchesWildcards(text: string, pattern: string): boolean {
  const [head = '', ...rest] = pattern.split('*');
  const tail = rest.pop();
  if (tail === undefined) return text === pattern;
  let at = head.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && at <= text.length - tail.length;
}

const climbs = (text: string): boolean => /(^|[/=])\.\.(\/|$)/.test(text);

/** Word by word. A last word of `*` stands for any further arguments, or for none. */
function matchesCommand(command: string, pattern: string): boolean {
  const given = wordsOfCommand(command);
  const wanted = wordsOfCommand(pattern);
  if (!given || !wanted) return false;
  const fixed = wanted.at(-1) === '*' ? wanted.slice(0, -1) : wanted;
  const isOpenEnded = wanted.at(-1)?.endsWith('*');
  if (given.length < fixed.length || (given.length > fixed.length && !isOpenEnded)) return false;
  return fixed.every((word, index) => {
    const actual = given[index] ?? '';
    return word === actual || (!climbs(actual) && matchesWildcards(actual, word));
  });
}

/** `path` is a real path, from the top of the workspace. A pattern that names a folder covers all that is in it. */
function matchesPath(path: string, pattern: string): boolean {
  if (climbs(path) || posix.isAbsolute(path)) return false;
  return path.startsWith(`${pattern}/`) || matchesPathGlob(path, pattern);
}

/** A call on a folder reaches every depth of it, so only a pattern that does so too covers it. */
function matchesFolder(folder: string, pattern: string): boolean {
  const reachesEveryDepth = /(^|\/)\*\*$/.test(pattern) || !/[*?[{]/.test(pattern);
  return reachesEveryDepth && matchesPath(posix.join(folder, 'any'), pattern);
}

/** `*.example.com` covers a host's subdomains, a pattern without a port covers every port, and `www.` does not count. */
export function matchesHost(host: string, pattern: string): boolean {
  const given = /:\d+$/.test(pattern) ? host : host.replace(/:\d+$/, '');
  const bare = (name: string): string => name.replace(/^www\./, '');
  return pattern.startsWith('*.') ? given.endsWith(pattern.slice(1)) : bare(given) === bare(pattern);
}

const matchers: Record<Target['type'], (value: string, pattern: string) => boolean> = {
  command: matchesCommand,
  file: matchesPath,
  folder: matchesFolder,
  host: matchesHost,
  name: matchesWildcards,
};

export function matchesPattern({ type, value }: Target, pattern: string): boolean {
  return matchers[type](value, pattern);
}

/** The pattern for the folder that holds the target, or nothing if the target is to be matched exactly. */
export function patternAround({ type, value }: Target): string | undefined {
  if (type !== 'file' && type !== 'folder') return undefined;
  const folder = type === 'file' ? posix.dirname(value) : value || '.';
  if (folder === '.') return type === 'file' ? '*' : '**';
  return `${folder.replace(/[\\*?[\]{}()!+@|]/g, '\\$&')}/**`;
}
