// Runs a command in a process group of its own, which is killed if Errand dies or freezes.
import { PassThrough } from 'node:stream';
import { type Program, startProcess } from '../../util/isolation.ts';
import type { JobHandle } from './handle.ts';
import { jobEnds } from './prompts.ts';
import type { JobEnd } from './records.ts';

/**
 * The watchdog is a member of the group. Each line on its input says how many seconds to wait for the next.
 * The input closes if Errand dies and stays silent if Errand freezes, and either way it kills the group.
 * Descriptors above $2 were left open by whatever started Errand, and would lead out of a sandbox.
 */
const withWatchdog = `
  for fd in /dev/fd/*; do
    fd=\${fd##*/}
    ((fd > $2)) && eval "exec $fd<&-"
  done
  (
    trap '' HUP INT QUIT TERM PIPE
    seconds=$1
    while read -r -t "$seconds" seconds; do :; done
    kill -0 $$ && echo starved >&2
    kill -KILL 0
  ) <&0 >/dev/null &
  shift 2
  exec "$@" </dev/null 2>&1`;

/** An unsandboxed command can leave the group and keep the output open. */
const drainMs = 1000;

const seconds = (ms: number): string => String(Math.ceil(ms / 1000));

export interface CommandHandle extends JobHandle {
  pid: number;
  /** Unlike `kill`, it lets what was printed be read to its end. */
  killGroup(): void;
}

export async function startCommand(program: Program, lifeMs: number): Promise<CommandHandle> {
  const lastFd = String(2 + (program.fds?.length ?? 0));
  // Without --norc, bash takes a socket on its input for a remote login and reads ~/.bashrc.
  const argv = ['bash', '--norc', '-c', withWatchdog, 'errand-job', seconds(lifeMs), lastFd, ...program.argv];
  const { child } = await startProcess({ ...program, argv }, { detached: true });

  const killGroup = (): void => {
    try {
      process.kill(-Number(child.pid), 'SIGKILL');
    } catch {
      // The group is already gone.
    }
  };
  const output = new PassThrough();
  let starved = false;
  child.stdout.pipe(output, { end: false });
  child.stderr.on('data', (said) => {
    starved ||= String(said).includes('starved');
  });

  // What the command left running goes with it.
  child.once('exit', () => {
    killGroup();
    const giveUp = setTimeout(() => child.stdout.destroy(), drainMs);
    child.once('close', () => clearTimeout(giveUp));
  });
  const ended = new Promise<JobEnd>((resolve) => {
    child.once('close', (code, signal) => {
      output.end();
      if (code !== null) resolve({ summary: jobEnds.exited(code), ok: code === 0 });
      else resolve({ summary: starved && signal === 'SIGKILL' ? jobEnds.lost : jobEnds.killed(String(signal)) });
    });
  });
  return {
    pid: Number(child.pid),
    killGroup,
    output,
    ended,
    extend: (ms) => child.stdin.write(`${seconds(ms)}\n`),
    kill() {
      if (child.exitCode === null && child.signalCode === null) killGroup();
      child.stdout.destroy();
    },
  };
}
