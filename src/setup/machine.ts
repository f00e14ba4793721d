// Checks of this machine's files and programs. None changes any data or takes a lock, so Errand may be running.
import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { ConfigFile } from '../config/config.ts';
import { errand } from '../config/location.ts';
import { runProgram } from '../util/isolation.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

const littleRoomBytes = 500e6;

function openToOthers(path: string, mode: string): Finding[] {
  const isOpen = process.platform !== 'win32' && (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o044;
  return isOpen ? [warning(`Other users of this machine can read ${path}. Run: chmod ${mode} "${path}"`)] : [];
}

export function checkConfigFiles({ path, dir }: ConfigFile): Finding[] {
  const found = existsSync(path) ? ok(path) : warning(`There is no ${path} yet. "${errand} setup" writes it.`);
  return [found, ...openToOthers(path, '600'), ...openToOthers(join(dir, '.env'), '600')];
}

const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

export function checkDataFolder({ values: { dataDir } }: ConfigFile): Finding[] {
  const folder = nearestExisting(dataDir);
  if (!statSync(folder).isDirectory()) return [failure(`${folder} is a file. Set dataDir to a folder.`)];
  try {
    accessSync(folder, constants.W_OK);
  } catch {
    return [failure(`This user cannot write to ${folder}. Change its owner, or set dataDir to another folder.`)];
  }
  const { bavail, bsize } = statfsSync(folder);
  const room = `${dataDir} has ${((bavail * bsize) / 1e9).toFixed(1)} GB free.`;
  return [bavail * bsize < littleRoomBytes ? warning(`${room} Make room: a full disk stops all intake.`) : ok(room)];
}

export function checkGit(): Promise<Finding[]> {
  return runProgram({ argv: ['git', '--version'] }).then(
    (version) => [ok(version)],
    () => [warning('Subtasks cannot have worktrees of their own. Install git.')],
  );
}
