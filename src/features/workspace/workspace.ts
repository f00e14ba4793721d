// The folder that a session's files and commands are confined to.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { text, toggle } from '../../config/settings/value-types.ts';
import type { Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { realPathOf } from './folders.ts';
import { pathProblems } from './prompts.ts';
import { checkoutAround, isWorktreePath } from './worktrees.ts';

export const workspace: Setting<string> = {
  key: 'workspace',
  type: text,
  default: '',
  appliesTo: 'all',
  fixedAtCreation: true,
  help: { en: 'The folder for files and commands', zh: '文件和命令所在的文件夹' },
  unset: { en: "this chat's own", zh: '本聊天专用' },
};

export const workspaceTrusted: Setting<boolean> = {
  key: 'workspace.trusted',
  type: toggle,
  default: false,
  appliesTo: 'all',
  fixedAtCreation: true,
  help: {
    en: "Load agents and workflows from the workspace's .errand/",
    zh: '从工作区的 .errand/ 加载代理和工作流',
  },
};

export type Located = Pick<Scope, 'session' | 'settings'>;

/** Touches no disk, so the folder may not exist yet. A subtask shares its chat's unless it was given another. */
export function workspacePath(config: ConfigFile, { session, settings }: Located): string {
  const chosen = settings.get(workspace);
  return chosen ? config.resolvePath(chosen) : join(config.values.dataDir, 'workspaces', session.rootId);
}

/** Creates the folder if need be, and gives its real path. */
export async function openWorkspace(config: ConfigFile, located: Located): Promise<string> {
  const path = workspacePath(config, located);
  const real = await realPathOf(path);
  // An old worktree lies within another workspace, whose commands could put a link in its place.
  const checkout = checkoutAround(path);
  if (checkout && real !== join(await realPathOf(checkout), path.slice(checkout.length)))
    throw new UserError(pathProblems.swapped);
  if (!checkout && !isWorktreePath(path)) await mkdir(real, { recursive: true, mode: 0o700 });
  return real;
}
