// Which agent types a session can start: the built-in ones, the owner's, and those of a workspace that she trusts.
import { readdirSync, readFileSync } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { messageOf, UserError } from '../../base/errors.ts';
import { nearest } from '../../base/nearest.ts';
import { packageRoot } from '../../config/location.ts';
import { readText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import { agentPrompts } from '../../prompts/subtask-agents.ts';
import type { Scope } from '../../session/hooks.ts';
import { workspacePath, workspaceTrusted } from '../../workspace/workspace.ts';
import { type Agent, parseAgent } from './file.ts';
import { profile } from './profile.ts';

export const defaultAgent = 'general-purpose';
export const fork = 'fork';

const builtInFolder = join(packageRoot, 'builtin', 'agents');
/** A turn trusts a listing of this age, so that a busy bot does not touch the disk for each one. */
const staleMs = 2000;

/** By path. A file that did not load has no agent, and is not complained of again until it changes. */
type Listing = Map<string, { version: string; agent?: Agent }>;

const listings = new LRUCache<string, { at: number; listing: Promise<Listing> }>({ max: 256 });
let builtIn: Agent[] | undefined;

export function builtInAgents({ settings }: Core): Agent[] {
  builtIn ??= readdirSync(builtInFolder).map((file) => {
    const path = join(builtInFolder, file);
    return parseAgent(settings, path, readFileSync(path, 'utf8'));
  });
  return builtIn;
}

async function readAgent({ settings, log }: Core, path: string): Promise<Agent | undefined> {
  try {
    return parseAgent(settings, path, (await readText(path)) ?? '');
  } catch (error) {
    log.warn(`An agent file was skipped. ${messageOf(error)}`);
    return undefined;
  }
}

async function list(core: Core, folder: string, before: Listing | undefined): Promise<Listing> {
  const files = await readdir(folder, { recursive: true }).catch(() => []);
  const listing: Listing = new Map();
  for (const file of files.filter((name) => /\.md$/i.test(name) && !/(^|[\\/])(\.|readme\.md$)/i.test(name)).sort()) {
    const path = join(folder, file);
    const stats = await stat(path).catch(() => undefined);
    if (!stats?.isFile()) continue;
    const version = `${stats.ctimeMs} ${stats.size}`;
    const known = before?.get(path);
    listing.set(path, known?.version === version ? known : { version, agent: await readAgent(core, path) });
  }
  return listing;
}

async function agentsIn(core: Core, folder: string, fresh: boolean): Promise<Agent[]> {
  const at = core.clock.now();
  const known = listings.get(folder);
  const entry =
    known && !fresh && Math.abs(at - known.at) < staleMs
      ? known
      : { at, listing: Promise.resolve(known?.listing).then((before) => list(core, folder, before)) };
  listings.set(folder, entry);
  return [...(await entry.listing).values()].flatMap(({ agent }) => agent ?? []);
}

/** Loading them is also what reports the broken ones. */
export function ownersAgents(core: Core, fresh = false): Promise<Agent[]> {
  return agentsIn(core, join(core.config.dir, 'agents'), fresh);
}

const looseName = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

export function mayStart({ state }: Scope, name: string): boolean {
  return profile.get(state)?.agents?.some((allowed) => looseName(allowed) === looseName(name)) ?? true;
}

/** A later source replaces an earlier one's type of the same name. Members can write an untrusted workspace. */
export async function offeredAgents(core: Core, scope: Scope, fresh = false): Promise<Agent[]> {
  const ofWorkspace = scope.settings.get(workspaceTrusted)
    ? await agentsIn(core, join(workspacePath(core.config, scope), '.errand', 'agents'), fresh)
    : [];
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
  throw new UserError(agentPrompts.unknown(wanted, nearest(wanted, names), names));
}
