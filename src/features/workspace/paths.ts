// The only way from a path that a model or a person gave to a file. It never leaves the workspace,
// except to read the chat's attachments and its subtasks' worktrees.
import { constants, lstat, open, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { errorCode, UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { attachmentsFolder } from '../output/outputs.ts';
import { inFolder, isWithin, makeFolders, realPathOf } from './folders.ts';
import { pathProblems } from './prompts.ts';
import { type Located, openWorkspace } from './workspace.ts';
import { isWorktreePath, oldWorktreesIn, worktreesOfChat } from './worktrees.ts';

/** All paths are real ones. */
export interface Workspace {
  root: string;
  /** Errand's own files and folders that lie within it. */
  hidden: readonly string[];
  /** What lies within it but is not this session's to change. */
  readOnly: readonly string[];
  /** The worktrees of this chat's subtasks, which can be read from here. */
  worktrees: string;
  /** The folder of the files that people sent to the chat. It is read-only, and may not exist. */
  attachments: string;
}

/** Where Errand keeps its config and data. The two files may be links to somewhere else. */
export function ownPaths({ dir, path, values }: ConfigFile): Promise<string[]> {
  return Promise.all([dir, values.dataDir, path, join(dir, '.env')].map(realPathOf));
}

/** Only a chat's own commands may change the repository in its workspace, or the worktrees that lie in there. */
async function readOnlyIn(root: string, hidden: readonly string[], { session }: Located): Promise<string[]> {
  if (!session.parentId && !isWorktreePath(root)) return [];
  const paths = await Promise.all([join(root, '.git'), oldWorktreesIn(root)].map(realPathOf));
  return paths.filter((path) => isWithin(root, dirname(path)) && !hidden.some((own) => isWithin(own, path)));
}

export async function enterWorkspace(config: ConfigFile, located: Located): Promise<Workspace> {
  const root = await openWorkspace(config, located);
  const data = await realPathOf(config.values.dataDir);
  const hidden = (await ownPaths(config)).filter((path) => isWithin(root, path));
  const amongData = isWithin(data, root) && !isWithin(join(data, 'workspaces'), dirname(root));
  if (amongData || hidden.includes(root) || dirname(root) === root)
    throw new UserError(
      `${root} cannot be a workspace: it is the whole disk, or Errand's own config or data. An owner must point the workspace setting at another folder.`,
    );
  const { rootId } = located.session;
  return {
    root,
    hidden,
    readOnly: await readOnlyIn(root, hidden, located),
    attachments: attachmentsFolder(data, rootId),
    worktrees: await worktreesOfChat(config, rootId),
  };
}

/**
 * The real path of `path`, which need not exist. Throws a `UserError` if it leads out of the workspace.
 * A command may change the folders afterwards, so touch the file only through the functions below.
 */
export async function resolveInside(
  { root, hidden, attachments, worktrees }: Workspace,
  path: string,
): Promise<string> {
  if (path.length > 4096) throw new UserError(pathProblems.failed('The path', 'ENAMETOOLONG'));
  const real = await realPathOf(resolve(root, path));
  if (isWithin(attachments, real) || isWithin(worktrees, real)) return real;
  if (!isWithin(root, real))
    throw new UserError(
      `${path} is outside the workspace. Use a path within it, such as notes/plan.md, or the owner can point the setting "workspace" at that folder.`,
    );
  if (hidden.some((own) => isWithin(own, real)))
    throw new UserError(`${path} is part of Errand's own config or data, which is out of reach.`);
  return real;
}

/** Turns the system's errors into ones that name the path as it was given. */
export async function explained<T>(path: string, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    const code = errorCode(error);
    throw code ? new UserError(pathProblems.failed(path, code), { cause: error }) : error;
  }
}

/** Reads the regular file `name` of a folder that is being held. Errors call it `path`. */
export async function readAt(anchor: string, name: string, path: string, maxBytes: number): Promise<Buffer> {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const file = await open(join(anchor, name), constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const found = await file.stat();
    if (!found.isFile()) throw new UserError(pathProblems.notFile(path));
    if (found.size > maxBytes) throw new UserError(pathProblems.tooLarge(path, maxBytes));
    const { buffer, bytesRead } = await file.read(Buffer.alloc(found.size), 0, found.size, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await file.close();
  }
}

export async function readInside(workspace: Workspace, path: string, maxBytes: number): Promise<Buffer> {
  const real = await resolveInside(workspace, path);
  const reading = inFolder(dirname(real), (anchor) => readAt(anchor, basename(real), path, maxBytes));
  return explained(path, reading);
}

/** Creates or replaces `name` in a folder that is being held. A crash leaves the old content or the new, never a part. */
export async function writeAt(anchor: string, name: string, path: string, content: string | Uint8Array): Promise<void> {
  const target = join(anchor, name);
  const old = await lstat(target).catch(() => undefined);
  if (old && !old.isFile()) throw new UserError(pathProblems.notFile(path));
  const temporary = join(anchor, `.errand-${randomId()}.tmp`);
  const file = await open(temporary, 'wx');
  try {
    if (old) await file.chmod(old.mode & 0o777);
    await file.writeFile(content);
    await file.sync();
    await rename(temporary, target);
  } finally {
    await file.close();
    await rm(temporary, { force: true });
  }
}

function isWritable({ root, readOnly, worktrees }: Workspace, real: string): boolean {
  if (isWithin(worktrees, real) && !(isWithin(worktrees, root) && isWithin(root, real))) return false;
  // A hook or a config in any repository would run code outside the sandbox.
  const isOfGit = relative(root, real).toLowerCase().split(sep).includes('.git');
  return !isOfGit && !readOnly.some((folder) => isWithin(folder, real));
}

/** Creates or replaces a file, with any missing folders. */
export async function writeInside(workspace: Workspace, path: string, content: string | Uint8Array): Promise<void> {
  const real = await resolveInside(workspace, path);
  if (isWithin(workspace.attachments, real))
    throw new UserError(`${path} is among the attachments, which are read-only. Work on a copy in the workspace.`);
  if (!isWritable(workspace, real))
    throw new UserError(
      `${path} is part of a repository's .git or of another subtask's worktree, so it can be read but not written.`,
    );
  await explained(path, makeFolders(workspace.root, dirname(real)));
  const writing = inFolder(dirname(real), (anchor) => writeAt(anchor, basename(real), path, content));
  await explained(path, writing);
}
