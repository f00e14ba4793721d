// What the model is told about commands, monitors and their ends.
import { type Framed, frame, nest, plain } from '../../session/frame.ts';

export const jobEnds = {
  exited: (code: number): string => `Exit code ${code}.`,
  killed: (signal: string): string => `Killed by ${signal}.`,
  closed: (code: number): string => `The connection closed with code ${code}.`,
  failed: (problem: string): string => `Failed: ${problem}`,
  stopped: 'Stopped before it finished.',
  timedOut: 'Stopped: its time was up.',
  lost: 'Lost: Errand stopped or stalled while it ran, so it was killed and is not run again. It may have done none, part or all of its work. Check before you repeat it.',
  overflowed: (megabytes: number): string =>
    `Stopped: its output passed ${megabytes} MB, and only that much is kept. Filter it, or send it to a file.`,
  outOfMemory: (megabytes: number): string =>
    `Stopped: it held over ${megabytes} MB of memory, files in /tmp included (shell.memoryMB). Work in smaller parts.`,
  outOfProcesses: (most: number): string =>
    `Stopped: it had over ${most} processes and threads (shell.processes). Run fewer at once.`,
  outOfDisk: "Stopped: the disk is nearly full, and the rest is kept for Errand's database. Delete files to make room.",
  flooded: (events: number, chars: number): string =>
    `Stopped: a flood of over ${events} events or ${chars} characters in a minute. Filter it more tightly.`,
};

const unanswered: Readonly<Record<string, string>> = {
  deny: 'the owner denied it. Do not try another way to reach it.',
  expired: 'the owner was asked, and did not answer in time.',
  unattended: 'it is not granted, and nobody attends this work.',
  limited: 'it is not granted, and too many cards were raised just now.',
};

export const hostPrompts = {
  notReached: (host: string, reason: string): string => `Network: ${host} was blocked or not reached: ${reason}`,
  notAsked: 'it is not granted, and the owner was not asked. Name it in needs.',
  refused: (choice: string, reason?: string): string =>
    (unanswered[choice] ?? 'its card was cancelled.') + (reason ? ` The reason given: ${reason}` : ''),
  allowed(host: string, lasts: boolean, late: boolean): string {
    const again = lasts ? 'Run it again.' : 'Run it again with that host in needs.';
    const outcome = `Network: ${host} was blocked, and the owner then allowed it${lasts ? '' : ' for this command'}.`;
    return late ? `${outcome} The command had given up by then. ${again}` : outcome;
  },
};

interface Named {
  id: string;
  name: string;
  path: string;
}

function surroundings(sandboxed: boolean, hasNetwork: boolean): string {
  if (!sandboxed) return 'unsandboxed';
  const hosts = hasNetwork ? '' : ', and the only network is hosts in needs';
  return `sandboxed: it sees only that and system programs, home and /tmp are not kept${hosts}`;
}

const sandboxHints: [sign: RegExp, hint: string][] = [
  [
    /Read-only file system|(?:^|[\s'])\/(?:home|root|var|srv|mnt|opt)\/.*No such file|sudo: /m,
    "The sandbox may be the cause: it hides the server's files, and only the workspace can be changed. Work there, or ask the owner to put the files there.",
  ],
  [
    /^Exit code 153\.|File size limit exceeded|File too large/,
    "The disk is nearly full, and the rest is kept for Errand's database. Delete files to make room.",
  ],
  [/No space left on device/i, '/tmp, which is also the home folder, is small. Keep large files in the workspace.'],
  [/^Exit code 137\./, 'The machine may have run out of memory, and then commands are killed first.'],
];

export const shellPrompts = {
  description: (sandboxed: boolean, hasNetwork: boolean): string =>
    `Run a command in the workspace, ${surroundings(sandboxed, hasNetwork)}. Past timeout_seconds (120, max 600), or with background, a notice brings its end: do not poll or use &.`,
  /** Says so where a failure looks like the sandbox's doing, which the model would otherwise blame on the server. */
  withSandboxHint(summary: string, output: string): string {
    const hint = sandboxHints.find(([sign]) => sign.test(`${summary}\n${output}`))?.[1];
    return hint ? `${summary} ${hint}` : summary;
  },
  whole: (summary: string, output: string): string => `${summary}\n${output}`.trimEnd(),
  cut: (summary: string, tail: string, path: string): string =>
    `${summary} The end of its output follows; read_output has all of ${path}\n${tail}`,
  ended: ({ id, name, path }: Named, summary: string, tail: string): Framed =>
    nest('notice', { type: 'job', id, name, output: path }, [plain(summary), tail !== '' && frame('result', {}, tail)]),
  event: ({ id }: Named, lines: string): Framed =>
    nest('notice', { type: 'monitor', id }, [frame('result', {}, lines)]),
};
