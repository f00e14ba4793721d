// What the shell's sandbox shows of the skills, so that their scripts run in place. All of it is read-only.
import { existsSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Core } from '../../core.ts';
import { isWithin, realPathOf } from '../workspace/folders.ts';
import { ownPaths } from '../workspace/paths.ts';
import { ownersSkills } from './feature.ts';
import { folderOf, skillsFolder } from './skill.ts';

/** A clone's config may hold a token. */
const secretFiles = ['.env', '.env.local', '.git/config'];

async function secretsIn(folder: string): Promise<string[]> {
  const paths = secretFiles.map((name) => join(folder, name));
  const found = await Promise.all(paths.map((path) => lstat(path).catch(() => undefined)));
  return paths.filter((_, index) => found[index]?.isFile());
}

/** The `skills` folder and those that are linked from it, with their secrets blanked. */
export async function skillMounts(core: Core): Promise<{ path: string; from?: string }[]> {
  const skills = await ownersSkills(core);
  if (skills.length === 0) return [];
  const root = await realPathOf(skillsFolder(core.config));
  const folders = new Set<string>();
  for (const skill of skills) {
    let folder = await folderOf(skill);
    // A link may have been pointed somewhere else since the skill was read.
    if (!existsSync(join(folder, basename(skill.path)))) continue;
    for (folders.add(folder); isWithin(root, dirname(folder)); folders.add(folder)) folder = dirname(folder);
  }
  const own = await ownPaths(core.config);
  const safe = [...folders].filter((folder) => !own.some((path) => isWithin(folder, path)));
  const outermost = safe.filter((folder) => !safe.some((other) => isWithin(other, dirname(folder))));
  const secrets = (await Promise.all(safe.map(secretsIn))).flat();
  return [...outermost.map((path) => ({ path })), ...secrets.map((path) => ({ path, from: '/dev/null' }))];
}
