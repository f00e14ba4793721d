// Rows and git worktrees name files by their whole path, which changes when a backup is restored somewhere else.

import { escapeRegExp } from '../../util/strings.ts';
import { dataFolders, type Places, type Row } from './format.ts';
import { contentOf, type Entry } from './tar.ts';

/** The two files by which a worktree and its repository find each other. */
const worktreeLink = /\/(\.errand\/worktrees|\.worktrees\/[^/]+)\/[^/]+\/\.git$|\/\.git\/worktrees\/[^/]+\/gitdir$/;
const longestLink = 8192;

export class Relocation {
  readonly #moves: Map<string, string>;
  readonly #wholePath: RegExp;
  /** How a value that holds an old path must spell it, bare or within JSON. */
  readonly #signs: string[];

  constructor(from: Places, to: Places) {
    const moved = dataFolders.filter((name) => from[name] !== to[name]);
    this.#moves = new Map(moved.map((name) => [from[name], to[name]]));
    const old = [...this.#moves.keys()];
    this.#wholePath = new RegExp(`(?<![\\w.~/-])(?:${old.map(escapeRegExp).join('|')})(?![\\w.-])`, 'g');
    this.#signs = old.flatMap((path) => [path, JSON.stringify(path).slice(1, -1)]);
  }

  row(row: Row): Row {
    return row.map((value) => (typeof value === 'string' && this.#concerns(value) ? this.#stored(value) : value));
  }

  async entry(entry: Entry): Promise<Entry> {
    if (entry.linkpath) return { ...entry, linkpath: this.#text(entry.linkpath) };
    if (entry.size > longestLink || !worktreeLink.test(entry.path)) return entry;
    return { ...entry, body: [Buffer.from(this.#text(await contentOf(entry)))] };
  }

  #concerns(text: string): boolean {
    return this.#signs.some((sign) => text.includes(sign));
  }

  #text(text: string): string {
    return this.#concerns(text) ? text.replace(this.#wholePath, (old) => this.#moves.get(old) ?? old) : text;
  }

  #stored(value: string): string {
    try {
      return JSON.stringify(JSON.parse(value, (_, item) => (typeof item === 'string' ? this.#text(item) : item)));
    } catch {
      return this.#text(value);
    }
  }
}
