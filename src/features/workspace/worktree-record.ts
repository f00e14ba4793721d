// The small files by which a worktree and its repository find each other. Under 0.1.0 a command could plant anything
// in them, and a restored backup can leave them stale or missing. So they are put right before git reads them.
import { existsSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errorCode } from '../../util/errors.ts';
import { inFolder, makeFolders } from './folders.ts';
import { readAt, writeAt } from './paths.ts';
import { adminOf, refOf, type WorktreePlace } from './worktrees.ts';

const contentOf = (anchor: string, name: string): Promise<string> =>
  readAt(anchor, name, name, 8192).then(String, () => '');

async function put(anchor: string, name: string, content: string): Promise<void> {
  const found = await contentOf(anchor, name);
  if (found === content) return;
  if (!found) await rm(join(anchor, name), { recursive: true, force: true });
  await writeAt(anchor, name, name, content);
}

/** Git would write through a link, and wait for ever on a pipe. */
function removeOddFiles(folder: string): Promise<void> {
  return inFolder(folder, async (anchor) => {
    for (const entry of await readdir(anchor, { withFileTypes: true })) {
      if (entry.isDirectory()) await removeOddFiles(join(folder, entry.name));
      else if (!entry.isFile() || entry.name === 'config.worktree') await rm(join(anchor, entry.name), { force: true });
    }
  });
}

/** Gives whether it has an index. */
export async function mendWorktree(worktree: WorktreePlace): Promise<boolean> {
  const admin = adminOf(worktree);
  await inFolder(worktree.path, (anchor) => put(anchor, '.git', `gitdir: ${admin}\n`));
  await makeFolders(worktree.gitDir, admin);
  const branches = dirname(refOf(worktree));
  const planted = [admin, join(worktree.gitDir, branches), join(worktree.gitDir, 'logs', branches)];
  for (const folder of planted) {
    // Git removes a folder of branches whenever it becomes empty.
    await removeOddFiles(folder).catch((error) => {
      if (existsSync(folder) && errorCode(error) !== 'ENOENT') throw error;
    });
  }
  return inFolder(admin, async (anchor) => {
    await put(anchor, 'commondir', '../..\n');
    await put(anchor, 'gitdir', `${join(worktree.path, '.git')}\n`);
    if (!(await contentOf(anchor, 'HEAD'))) await put(anchor, 'HEAD', `ref: ${refOf(worktree)}\n`);
    return existsSync(join(anchor, 'index'));
  });
}
