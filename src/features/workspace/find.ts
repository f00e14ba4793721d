// Listing and searching. Neither follows a link that it meets on the way.

import type { Dirent } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, resolve, sep } from 'node:path';
import pLimit from 'p-limit';
import picomatch from 'picomatch';
import { messageOf, UserError } from '../../util/errors.ts';
import { askThread, startThread } from '../../util/isolation.ts';
import { secretMask, secretsPattern } from '../../util/secrets.ts';
import { shorten } from '../../util/strings.ts';
import { holdFolder, inFolder } from './folders.ts';
import { explained, resolveInside, type Workspace } from './paths.ts';
import type { FileMatches, FileSearch } from './pattern-matcher.js';
import { fitting, maxFileBytes } from './text.ts';

const noMatches = 'No matches.';
const maxEntries = 50_000;
const pageRows = 200;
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
  const root = join(workspace.root, sep);
  const fromRoot = (file: string): string => (file.startsWith(root) ? file.slice(root.length) : file);
  if (!(await explained(path, stat(start))).isDirectory()) return [fromRoot(start)];
  const files = await filesUnder(workspace, start);
  if (!glob) return files.map(fromRoot);
  const pattern = picomatch.makeRe(glob.includes('/') ? glob : `**/${glob}`, { dot: true });
  const { length } = join(start, sep);
  const names = files.map((file) => file.slice(length));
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
    if (last && dirname(last[0] ?? '') === dirname(file)) last.push(file);
    else batches.push([file]);
  }
  return batches;
}

export async function searchFiles(
  workspace: Workspace,
  query: Selection & { pattern: string; ignore_case?: boolean },
  { signal, secrets }: { signal: AbortSignal; secrets: readonly string[] },
): Promise<string> {
  const pattern = compile(query.pattern, query.ignore_case);
  const hiding = { secrets: secretsPattern(secrets), mask: secretMask };
  const { offset = 0 } = query;
  return withMatcher({ signal, timeoutMs }, async (match, matchFiles) => {
    const rows: string[] = [];
    let passed = 0;
    let skipped = 0;
    for (const files of batchesOf(await select(workspace, query, match))) {
      const folder = await holdFolder(dirname(resolve(workspace.root, files[0] ?? ''))).catch(() => undefined);
      if (!folder) {
        skipped += files.length;
        continue;
      }
      const paths = files.map((file) => join(folder.anchor, basename(file)));
      const wanted = { skip: offset - passed, most: pageRows + 1 - rows.length };
      const matches = await matchFiles({ pattern, paths, maxBytes: maxFileBytes, hiding, ...wanted }).finally(
        folder.close,
      );
      rows.push(...matches.found.map(({ file, line, text }) => `${files[file]}:${line}:${shorten(text, 300)}`));
      passed += matches.count;
      skipped += matches.skipped;
      if (rows.length > pageRows) break;
    }
    const page = pageFrom(rows, offset, noMatches);
    return skipped > 0 ? `${page}\n[${skipped} binary, oversized or unreadable files were not searched.]` : page;
  });
}

// A pattern from a model can backtrack for ever, so it runs in a thread that can be ended.

/** Gives, for each list, the indexes of its texts that match. One call at a time. */
type Match = (pattern: RegExp, lists: readonly string[][]) => Promise<number[][]>;

type MatchFiles = (search: FileSearch) => Promise<FileMatches>;

const script = new URL('./pattern-matcher.js', import.meta.url);

/** However many searches spin, they take no more cores than this. */
const threads = pLimit(2);

export function withMatcher<T>(
  { signal, timeoutMs }: { signal: AbortSignal; timeoutMs: number },
  search: (match: Match, matchFiles: MatchFiles) => Promise<T>,
): Promise<T> {
  return threads(async () => {
    const timeout = AbortSignal.timeout(timeoutMs);
    const either = AbortSignal.any([signal, timeout]);
    const worker = startThread(script);
    try {
      return await search(
        (pattern, lists) => askThread(worker, { pattern, lists }, either),
        (files) => askThread(worker, files, either),
      );
    } catch (error) {
      throw timeout.aborted
        ? new UserError('The search took too long. Use a simpler pattern, without nested repeats, or a smaller folder.')
        : error;
    } finally {
      await worker.terminate();
    }
  });
}
