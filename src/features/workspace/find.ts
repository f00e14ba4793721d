// Listing and searching. Neither follows a link that it meets on the way.

import type { Dirent } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import pLimit from 'p-limit';
import picomatch from 'picomatch';
import { messageOf, UserError } from '../../util/errors.ts';
import { askThread, startThread } from '../../util/isolation.ts';
import { shorten } from '../../util/strings.ts';
import { decodeText } from '../documents/plain-text.js';
import { inFolder, isWithin } from './folders.ts';
import { explained, readAt, resolveInside, type Workspace } from './paths.ts';
import { fitting, linesOf, maxFileBytes } from './text.ts';

const noMatches = 'No matches.';
const maxEntries = 50_000;
const pageRows = 200;
const filesAtOnce = 12;
const timeoutMs = 10_000;
/** Entered only when a call names them as its path. */
const passedOver = /(^|[\\/])(\.git|node_modules|\.errand[\\/]worktrees)$/;

interface Selection {
  path?: string;
  glob?: string;
  offset?: number;
}

async function entriesOf({ hidden }: Workspace, folder: string): Promise<Dirent[]> {
  const entries = await inFolder(folder, (anchor) => readdir(anchor, { withFileTypes: true }));
  return entries.filter(({ name }) => !hidden.includes(join(folder, name))).sort((a, b) => (a.name < b.name ? -1 : 1));
}

async function filesUnder(workspace: Workspace, start: string): Promise<string[]> {
  const folders = [start];
  const files: string[] = [];
  for (const folder of folders) {
    for (const entry of await entriesOf(workspace, folder).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isFile()) files.push(path);
      else if (entry.isDirectory() && !passedOver.test(path)) folders.push(path);
    }
    if (folders.length + files.length > maxEntries)
      throw new UserError(`There are over ${maxEntries} entries under that path. Name a smaller folder.`);
  }
  return files.sort();
}

/** Paths from the workspace's root, or whole ones in a worktree. A glob without a slash matches a name at any depth. */
async function select(workspace: Workspace, { path = '.', glob }: Selection, match: Match): Promise<string[]> {
  const start = await resolveInside(workspace, path);
  const fromRoot = (file: string): string => (isWithin(workspace.root, file) ? relative(workspace.root, file) : file);
  if (!(await explained(path, stat(start))).isDirectory()) return [fromRoot(start)];
  const files = await filesUnder(workspace, start);
  if (!glob) return files.map(fromRoot);
  const pattern = picomatch.makeRe(glob.includes('/') ? glob : `**/${glob}`, { dot: true });
  const names = files.map((file) => relative(start, file));
  const [found = []] = await match(pattern, [names]);
  return found.map((index) => fromRoot(files[index] ?? start));
}

function pageFrom(rows: readonly string[], offset: number, whenEmpty: string): string {
  const shown = fitting(rows.slice(0, pageRows));
  const more = shown.length < rows.length ? [`[There are more. Continue with offset ${offset + shown.length}.]`] : [];
  return [...shown, ...more].join('\n') || whenEmpty;
}

export async function listFiles(workspace: Workspace, selection: Selection, signal: AbortSignal): Promise<string> {
  const { path = '.', glob, offset = 0 } = selection;
  if (glob) {
    const files = await withMatcher({ signal, timeoutMs }, (match) => select(workspace, selection, match));
    return pageFrom(files.slice(offset), offset, noMatches);
  }
  const entries = await explained(path, entriesOf(workspace, await resolveInside(workspace, path)));
  const names = entries.slice(offset).map((entry) => `${entry.name}${entry.isDirectory() ? '/' : ''}`);
  return pageFrom(names, offset, '(empty)');
}

function compile(pattern: string, ignoreCase = false): RegExp {
  // JavaScript lacks the inline flag that most other dialects have.
  const source = pattern.replace(/^\(\?i\)/, '');
  try {
    return new RegExp(source, ignoreCase || source !== pattern ? 'i' : '');
  } catch (error) {
    throw new UserError(`${messageOf(error)}. Put a backslash before a sign that is meant literally.`);
  }
}

/** Neighbours in one folder are read together, since checking the way to a file costs more than reading it. */
function batchesOf(files: readonly string[]): string[][] {
  const batches: string[][] = [];
  for (const file of files) {
    const last = batches.at(-1);
    if (last && last.length < filesAtOnce && dirname(last[0] ?? '') === dirname(file)) last.push(file);
    else batches.push([file]);
  }
  return batches;
}

/** Text is decoded as `read_file` does it. A zero byte marks a binary file, unless a UTF-16 byte order mark leads. */
async function searchableText(bytes: Buffer): Promise<string | undefined> {
  const isBinary = bytes.includes(0) && !/^(?:fffe|feff)/.test(bytes.toString('hex', 0, 2));
  return isBinary ? undefined : decodeText(bytes);
}

/** Gives nothing for a file that is binary, too large or gone. */
function readBatch({ root }: Workspace, files: readonly string[]): Promise<(string | undefined)[]> {
  const read = (anchor: string, file: string): Promise<string | undefined> =>
    readAt(anchor, basename(file), file, maxFileBytes)
      .then(searchableText)
      .catch(() => undefined);
  const folder = dirname(resolve(root, files[0] ?? ''));
  const reading = inFolder(folder, (anchor) => Promise.all(files.map((file) => read(anchor, file))));
  return reading.catch(() => files.map(() => undefined));
}

/** Secrets are masked before the pattern sees them, or it could spell them out a letter at a time. */
export async function searchFiles(
  workspace: Workspace,
  query: Selection & { pattern: string; ignore_case?: boolean },
  { signal, mask }: { signal: AbortSignal; mask(text: string): string },
): Promise<string> {
  const pattern = compile(query.pattern, query.ignore_case);
  const { offset = 0 } = query;
  return withMatcher({ signal, timeoutMs }, async (match) => {
    const rows: string[] = [];
    let passed = 0;
    let skipped = 0;
    for (const files of batchesOf(await select(workspace, query, match))) {
      const read = await readBatch(workspace, files);
      skipped += read.filter((text) => text === undefined).length;
      const lines = read.map((text) => linesOf(mask(text ?? '')));
      for (const [at, found] of (await match(pattern, lines)).entries()) {
        const wanted = found.slice(Math.max(offset - passed, 0)).slice(0, pageRows + 1);
        rows.push(...wanted.map((index) => `${files[at]}:${index + 1}:${shorten(lines[at]?.[index] ?? '', 300)}`));
        passed += found.length;
      }
      if (rows.length > pageRows) break;
    }
    const page = pageFrom(rows, offset, noMatches);
    return skipped > 0 ? `${page}\n[${skipped} binary, oversized or unreadable files were not searched.]` : page;
  });
}

// A pattern from a model can backtrack for ever, so it runs in a thread that can be ended.

/** Gives, for each list, the indexes of its texts that match. One call at a time. */
type Match = (pattern: RegExp, lists: readonly string[][]) => Promise<number[][]>;

const script = new URL('./pattern-matcher.js', import.meta.url);

/** However many searches spin, they take no more cores than this. */
const threads = pLimit(2);

export function withMatcher<T>(
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  search: (match: Match) => Promise<T>,
): Promise<T> {
  return threads(async () => {
    const timeout = AbortSignal.timeout(timeoutMs);
    const either = AbortSignal.any([signal, timeout]);
    const worker = startThread(script);
    try {
      return await search((pattern, lists) => askThread(worker, { pattern, lists }, either));
    } catch (error) {
      throw timeout.aborted
        ? new UserError('The search took too long. Use a simpler pattern, without nested repeats, or a smaller folder.')
        : error;
    } finally {
      await worker.terminate();
    }
  });
}
