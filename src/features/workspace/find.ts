// Listing and searching. Neither follows a link that it meets on the way.

import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, sep } from 'node:path';
import type { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import picomatch from 'picomatch';
import { messageOf, UserError } from '../../util/errors.ts';
import { askThread, startThread } from '../../util/isolation.ts';
import { secretMask, secretsPattern } from '../../util/secrets.ts';
import { clueTo } from './clue.ts';
import type { Answer, Question, Search } from './finder.js';
import { inFolder } from './folders.ts';
import { explained, resolveInside, type Workspace } from './paths.ts';
import { fitting, maxFileBytes } from './text.ts';

const pageRows = 200;

interface Selection {
  path?: string;
  /** Without a slash, it matches a name at any depth. */
  glob?: string;
  offset?: number;
}

interface Limits {
  signal: AbortSignal;
  timeoutMs?: number;
}

function pageFrom(rows: readonly string[], offset: number, whenEmpty: string): string {
  const shown = fitting(rows.slice(0, pageRows));
  const more = shown.length < rows.length ? [`[There are more. Continue with offset ${offset + shown.length}.]`] : [];
  return [...shown, ...more].join('\n') || whenEmpty;
}

export async function listFiles(workspace: Workspace, selection: Selection, signal: AbortSignal): Promise<string> {
  const { path = '.', glob, offset = 0 } = selection;
  if (glob) return find(workspace, selection, { signal });
  const folder = await resolveInside(workspace, path);
  const reading = inFolder(folder, (anchor) => readdir(anchor, { withFileTypes: true }));
  const names = (await explained(path, reading))
    .filter(({ name }) => !workspace.hidden.includes(join(folder, name)))
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .map((entry) => `${entry.name}${entry.isDirectory() ? '/' : ''}`);
  return pageFrom(names.slice(offset), offset, '(empty)');
}

function compile(pattern: string, ignoreCase = false): Pick<Search, 'pattern' | 'clue'> {
  // JavaScript lacks the inline flag that most other dialects have.
  const source = pattern.replace(/^\(\?i\)/, '');
  try {
    const compiled = new RegExp(source, ignoreCase || source !== pattern ? 'i' : '');
    return { pattern: compiled, clue: clueTo(compiled) };
  } catch (error) {
    throw new UserError(`${messageOf(error)}. Put a backslash before a sign that is meant literally.`);
  }
}

export async function searchFiles(
  workspace: Workspace,
  query: Selection & { pattern: string; ignore_case?: boolean },
  { secrets, ...limits }: Limits & { secrets: readonly string[] },
): Promise<string> {
  const hiding = { secrets: secretsPattern(secrets), mask: secretMask };
  const search = { ...compile(query.pattern, query.ignore_case), ...hiding, maxBytes: maxFileBytes };
  return find(workspace, query, limits, search);
}

/** Files are named from the workspace's root, or by their whole paths in a worktree. */
async function find(workspace: Workspace, selection: Selection, limits: Limits, search?: Search): Promise<string> {
  const { path = '.', glob, offset = 0 } = selection;
  const start = await resolveInside(workspace, path);
  const only = (await explained(path, stat(start))).isDirectory() ? undefined : basename(start);
  const folder = only ? dirname(start) : start;
  const names = glob ? picomatch.makeRe(glob.includes('/') ? glob : `**/${glob}`, { dot: true }) : undefined;
  const tree = { folder, only, glob: names, hidden: workspace.hidden };
  const finding = turns(() =>
    inFolder(folder, (anchor) => ask({ tree: { ...tree, anchor }, search, skip: offset, most: pageRows + 1 }, limits)),
  );
  const { found, skipped } = await explained(path, finding);

  const root = join(workspace.root, sep);
  const rows = found.map(({ name, line, text }) => {
    const file = join(folder, name);
    return `${file.startsWith(root) ? file.slice(root.length) : file}${line ? `:${line}:${text}` : ''}`;
  });
  const page = pageFrom(rows, offset, 'No matches.');
  if (skipped === 0) return page;
  return `${page}\n[${skipped} ${search ? 'binary, oversized or unreadable files' : 'unreadable folders'} were not searched.]`;
}

// A pattern from a model can backtrack for ever, so it runs in a thread that can be ended.

/** However many searches spin, they take no more cores than this. */
const turns = pLimit(2);

/** Starting a thread takes longer than most searches, and one search is usually followed by another. */
const keptMs = 30_000;
const resting = new Map<Worker, NodeJS.Timeout>();

function takeThread(): Worker {
  const [thread = startThread(new URL('./finder.js', import.meta.url))] = resting.keys();
  clearTimeout(resting.get(thread));
  resting.delete(thread);
  return thread;
}

function rest(thread: Worker): void {
  thread.unref();
  resting.set(thread, setTimeout(() => resting.delete(thread) && thread.terminate(), keptMs).unref());
}

async function ask(question: Question, { signal, timeoutMs = 10_000 }: Limits): Promise<Answer> {
  signal.throwIfAborted();
  const timeout = AbortSignal.timeout(timeoutMs);
  const thread = takeThread();
  try {
    const answer = await askThread<Answer>(thread, question, AbortSignal.any([signal, timeout]));
    rest(thread);
    return answer;
  } catch (error) {
    await thread.terminate();
    if (!timeout.aborted) throw error;
    throw new UserError(
      'The search took too long. Use a simpler pattern, without nested repeats, or a smaller folder.',
    );
  }
}
