// Puts skills into the config folder. A skill appears there whole or not at all.
import { existsSync } from 'node:fs';
import { cp, lstat, mkdir, mkdtemp, realpath, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { expandTilde } from '../../config/location.ts';
import { readText } from '../../config/private-file.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { cleanEnvironment, runProgram } from '../../util/isolation.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { looseName } from '../../util/strings.ts';
import { isWithin } from '../workspace/folders.ts';
import { findSkills, parseSkill, type Skill } from './skill.ts';

const loadSkill = async (path: string): Promise<Skill> => parseSkill(path, (await readText(path)) ?? '');

/** The folder that holds the skill of this name, or else the one that would. */
export async function placeFor(skills: string, name: string): Promise<string> {
  for (const path of await findSkills(skills)) {
    const skill = await loadSkill(path).catch(() => undefined);
    if (skill && looseName(skill.name) === looseName(name) && dirname(path) !== skills) return dirname(path);
  }
  const place = join(skills, name.replace(/[^\p{L}\p{N}_]+/gu, '-'));
  const isTaken = await loadSkill(join(place, 'SKILL.md')).catch(() => undefined);
  if (isTaken) throw new UserError(`${place} holds another skill, "${isTaken.name}". Rename one of them.`);
  return place;
}

/** The folder's name starts with a dot, so no skill is loaded from it. */
async function inScratch<T>(skills: string, use: (scratch: string) => Promise<T>): Promise<T> {
  await mkdir(skills, { recursive: true });
  const scratch = await mkdtemp(join(skills, '.new-'));
  return use(scratch).finally(() => rm(scratch, { recursive: true, force: true }));
}

/** Has `fill` make a folder, which then takes the place of whatever was at `place`. */
export function putSkill(skills: string, place: string, fill: (folder: string) => Promise<void>): Promise<void> {
  return inScratch(skills, async (scratch) => {
    await fill(join(scratch, 'new'));
    if (existsSync(place)) await rename(place, join(scratch, 'old'));
    await rename(join(scratch, 'new'), place);
  });
}

/** Takes `URL`, `URL#folder`, or the address of a folder's or a SKILL.md's page on GitHub or GitLab. */
export function parseGitSource(source: string): { url: string; branch?: string; folder: string } {
  const [address = '', folder = ''] = source.split('#');
  const page = /^(https?:\/\/[^/]+\/[^/]+\/.+?)(?:\/-)?\/(?:tree|blob)\/([^/?]+)\/?([^?]*)/.exec(address);
  if (!page) return { url: address, folder };
  const [, url = '', branch, path = ''] = page;
  return { url, branch, folder: decodeURI(path).replace(/\/?skill\.md$/i, '') };
}

async function clone(source: string, scratch: string): Promise<string> {
  const { url, branch, folder } = parseGitSource(source);
  // A skill with no name of its own takes its folder's.
  const into = join(scratch, basename(url).replace(/\.git$/, '') || 'skill');
  const reach = Object.entries(process.env).filter(([name]) => /^(SSH_AUTH_SOCK|GIT_SSH\w*)$/i.test(name));
  const env = { ...cleanEnvironment(), ...proxyEnvironment(), ...Object.fromEntries(reach), GIT_TERMINAL_PROMPT: '0' };
  const options = ['--quiet', '--depth=1', '--config=core.symlinks=false', ...(branch ? [`--branch=${branch}`] : [])];
  await runProgram({ argv: ['git', 'clone', ...options, '--', url, into], env }).catch((error) => {
    throw new UserError(`git could not clone the repository: ${messageOf(error)}`);
  });
  const wanted = join(into, folder);
  if (!isWithin(into, wanted) || !existsSync(wanted)) throw new UserError(`The repository has no folder "${folder}".`);
  return wanted;
}

/** Links are left out, since one could lead to any file of this machine. */
const isCopied = async (path: string): Promise<boolean> =>
  basename(path) !== '.git' && !(await lstat(path)).isSymbolicLink();

export interface Installation {
  installed: { skill: Skill; place: string }[];
  /** Why each of the others was left out. */
  problems: string[];
}

async function installFrom(folder: string, skills: string, replace: boolean): Promise<Installation> {
  const found = await findSkills(folder);
  if (found.length === 0) throw new UserError('There is no SKILL.md in it, or in its folders four levels deep.');
  const { installed, problems }: Installation = { installed: [], problems: [] };
  for (const path of found) {
    try {
      const skill = await loadSkill(path);
      const place = await placeFor(skills, skill.name);
      if (existsSync(place) && !replace) throw new UserError(`${place} exists already. Add --replace to replace it.`);
      if (!(await isCopied(path))) throw new UserError(`${path} is a link. Install the folder that it leads to.`);
      const from = await realpath(dirname(path));
      await putSkill(skills, place, (to) => cp(from, to, { recursive: true, filter: isCopied }));
      installed.push({ skill, place });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { installed, problems };
}

/** Installs every skill in a folder or a git repository. Nothing in them is run. */
export async function installSkills(source: string, skills: string, replace = false): Promise<Installation> {
  if (/^(\w+:\/\/|[\w.-]+@[\w.-]+:)|[^/]\.git\/?(#|$)/.test(source))
    return inScratch(skills, async (scratch) => installFrom(await clone(source, scratch), skills, replace));
  const folder = resolve(expandTilde(source).replace(/(^|\/)skill\.md$/i, '$1'));
  if (!existsSync(folder)) throw new UserError(`${source} is neither a folder nor a git URL.`);
  return installFrom(folder, skills, replace);
}
