// The folder that a session's files and commands are confined to.
import { mkdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConfigFile } from '../config/config.ts';
import type { Scope } from '../session/hooks.ts';
import type { Setting } from '../settings/setting.ts';
import { text, toggle } from '../settings/value-types.ts';
import { workspaceSettingTexts as texts } from '../texts/workspace.ts';

export const workspace: Setting<string> = {
  key: 'workspace',
  type: text,
  default: '',
  appliesTo: 'all',
  help: texts.workspace,
  unset: texts.ownFolder,
};

export const workspaceTrusted: Setting<boolean> = {
  key: 'workspace.trusted',
  type: toggle,
  default: false,
  appliesTo: 'all',
  help: texts.trusted,
};

type Located = Pick<Scope, 'session' | 'settings'>;

/** Touches no disk, so the folder may not exist yet. A subtask shares its chat's unless it was given another. */
export function workspacePath(config: ConfigFile, { session, settings }: Located): string {
  const chosen = settings.get(workspace);
  return chosen ? config.resolvePath(chosen) : join(config.values.dataDir, 'workspaces', session.rootId);
}

/** Creates the folder if need be, and gives its real path. */
export async function openWorkspace(config: ConfigFile, located: Located): Promise<string> {
  const path = workspacePath(config, located);
  await mkdir(path, { recursive: true, mode: 0o700 });
  return realpath(path);
}
