// Keeps a sandboxed command from taking the machine from Errand. Control groups need privileges, and a limit on address
// space breaks Node, Go and Java. So a command is watched from outside, and the kernel's limits only slow a sudden burst.
import { stat } from 'node:fs/promises';
import { availableParallelism, totalmem } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigFile } from '../../config/config.ts';
import { roomIn } from '../output/disk.ts';
import type { JobHandle } from './handle.ts';
import type { CommandHandle } from './process.ts';
import { jobEnds } from './prompts.ts';
import { usageOf } from './usage.ts';

const mebibyte = 2 ** 20;
const lookEveryMs = 250;

export interface Bounds {
  memoryBytes: number;
  /** Threads count too. */
  processes: number;
  dataDir: string;
  /** The least room that it may leave beyond the disk's reserve. It is negative if the reserve was in use already. */
  leastRoom: number;
  fileBytes?: number;
}

export async function boundsFor({ values }: ConfigFile, workspace: string): Promise<Bounds> {
  const { dataDir, shell } = values;
  const memory = Math.min(totalmem(), process.constrainedMemory() || Infinity);
  const [room, data, own] = await Promise.all([roomIn(dataDir), stat(dataDir), stat(workspace)]);
  // A command must still run on a full disk, since it may be the one that frees some.
  const allowance = Math.max(room, mebibyte);
  return {
    memoryBytes: shell.memoryMB ? shell.memoryMB * mebibyte : Math.floor(memory * 0.75),
    processes: shell.processes ?? Math.max(1024, 64 * availableParallelism()),
    dataDir,
    leastRoom: Math.min(0, room - mebibyte),
    fileBytes: data.dev === own.dev && Number.isFinite(room) ? allowance : undefined,
  };
}

/** A limit cannot be set if the account's own is lower, and then that one holds. */
const withLimits = `{ echo 1000 >/proc/self/oom_score_adj; ulimit -c 0; ulimit -u $1; ulimit -f $2; } 2>/dev/null
  shift 2
  exec nice -n 10 "$@"`;

/** Goes before the command, inside the sandbox. */
export function limitingArgv({ processes, fileBytes }: Bounds): string[] {
  const kibibytes = fileBytes ? String(Math.floor(fileBytes / 1024)) : 'unlimited';
  return ['bash', '--norc', '-c', withLimits, 'errand-limits', String(2 * processes), kibibytes];
}

async function breachOf(pid: number, bounds: Bounds): Promise<string | undefined> {
  if ((await roomIn(bounds.dataDir)) < bounds.leastRoom) return jobEnds.outOfDisk;
  const usage = await usageOf(pid);
  if (!usage) return undefined;
  if (usage.threads > bounds.processes) return jobEnds.outOfProcesses(bounds.processes);
  if (!(await usage.holdsMoreThan(bounds.memoryBytes))) return undefined;
  return jobEnds.outOfMemory(Math.round(bounds.memoryBytes / mebibyte));
}

/** Kills the command once it passes a bound, and has its end say which. */
export function keepWithin(bounds: Bounds, handle: CommandHandle): JobHandle {
  let breach: string | undefined;
  let hasEnded = false;
  const watch = async (): Promise<void> => {
    while (!breach) {
      await sleep(lookEveryMs, undefined, { ref: false });
      if (hasEnded) return;
      breach = await breachOf(handle.pid, bounds).catch(() => undefined);
    }
    if (!hasEnded) handle.killGroup();
  };
  void watch();
  const ended = handle.ended.then((end) => {
    hasEnded = true;
    return breach ? { summary: breach } : end;
  });
  return { ...handle, ended };
}
