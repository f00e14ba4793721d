// Which agent types a session can start: the built-in ones, the owner's, and those of a workspace that she trusts.

import { readdirSync, readFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { folderReader } from '../../config/folder.ts';
import { packageRoot } from '../../config/location.ts';
import type { Core } from '../../core.ts';
import { mayLoad } from '../../features/workspace/authorship.ts';
import { workspacePath, workspaceTrusted } from '../../features/workspace/workspace.ts';
import type { Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { nearest } from '../../util/nearest.ts';
import { looseName, oneLine } from '../../util/strings.ts';
import { type Agent, parseAgent } from './file.ts';
import { profile } from './profile.ts';

const unknownAgent = (typed: string, meant: string | undefined, names: readonly string[]): string =>
  `There is no agent type "${oneLine(typed)}" here.${meant ? ` Did you mean "${meant}"?` : ''} You can start: ${names.join(', ') || 'none'}.`;

const defaultAgent = 'general-purpose';
export const fork = 'fork';

const builtInFolder = join(packageRoot, 'builtin', 'agents');
let builtIn: Agent[] | undefined;

export function builtInAgents({ settings }: Core): Agent[] {
  builtIn ??= readdirSync(builtInFolder).map((file) => {
    const path = join(builtInFolder, file);
    return parseAgent(settings, path, readFileSync(path, 'utf8'));
  });
  return builtIn;
}

export async function findAgentFiles(folder: string): Promise<string[]> {
  return (await readdir(folder, { recursive: true }).catch(() => []))
    .filter((name) => /\.md$/i.test(name) && !/(^|[\\/])(\.|readme\.md$)/i.test(name))
    .map((name) => join(folder, name));
}

const agentsIn = folderReader<{ agent: Agent; path: string; content: string }>({
  title: 'An agent file',
  find: findAgentFiles,
  parse: (path, content, { settings }) => ({ agent: parseAgent(settings, path, content), path, content }),
});

/** Loading them is also what reports the broken ones. */
export async function ownersAgents(core: Core, fresh = false): Promise<Agent[]> {
  return (await agentsIn(core, join(core.config.dir, 'agents'), fresh)).map(({ agent }) => agent);
}

async function workspaceAgents(core: Core, scope: Scope, fresh: boolean): Promise<Agent[]> {
  const files = await agentsIn(core, join(workspacePath(core.config, scope), '.errand', 'agents'), fresh);
  const allowed = await Promise.all(files.map(({ path, content }) => mayLoad(core, scope, path, content)));
  return files.filter((_, index) => allowed[index]).map(({ agent }) => agent);
}

export function mayStart({ state }: Scope, name: string): boolean {
  return profile.get(state)?.agents?.some((allowed) => looseName(allowed) === looseName(name)) ?? true;
}

/** A later source replaces an earlier one's type of the same name. Members can write an untrusted workspace. */
export async function offeredAgents(core: Core, scope: Scope, fresh = false): Promise<Agent[]> {
  const ofWorkspace = scope.settings.get(workspaceTrusted) ? await workspaceAgents(core, scope, fresh) : [];
  const all = [...builtInAgents(core), ...(await ownersAgents(core, fresh)), ...ofWorkspace];
  const byName = new Map(all.map((agent) => [agent.name.toLowerCase(), agent]));
  return [...byName.values()].filter(({ name, description }) => description && mayStart(scope, name));
}

export const asksForFork = (typed: string | undefined): boolean => looseName(typed ?? '') === fork;

/** Throws a `UserError` that lists the types that there are. */
export async function findAgent(core: Core, scope: Scope, typed: string | undefined): Promise<Agent> {
  const wanted = typed?.trim() || defaultAgent;
  const agents = await offeredAgents(core, scope, wanted !== defaultAgent);
  const alike = agents.filter(({ name }) => looseName(name) === looseName(wanted));
  const found = alike.find(({ name }) => name === wanted) ?? (alike.length === 1 ? alike[0] : undefined);
  if (found) return found;
  const names = agents.map(({ name }) => name);
  throw new UserError(unknownAgent(wanted, nearest(wanted, names), names));
}
