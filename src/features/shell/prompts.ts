// What the model is told about commands, monitors and their ends.
import { type Framed, frame, nest, plain } from '../../session/frame.ts';

export const shellTools = {
  bash: 'Run a command in the workspace, in a fresh shell. Past timeout_seconds (120, max 600), or with background, it goes on as a job and a notice brings its end: do not poll or use &.',
  group: { name: 'monitor', summary: 'watch a script or WebSocket, line by line' },
  monitor:
    'Start a job that sends you each line of a bash command, or of a WebSocket url, as a notice. Give one of the two. It ends after timeout_seconds (300, max 1800), or if it floods: print only lines worth acting on, unbuffered (grep --line-buffered).',
};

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
  flooded: (events: number, chars: number): string =>
    `Stopped: a flood of over ${events} events or ${chars} characters in a minute. Filter it more tightly.`,
};

interface Named {
  id: string;
  name: string;
  path: string;
}

export const shellPrompts = {
  tooMany: (limit: number): string =>
    `${limit} jobs are running, which is the limit (shell.maxJobs). Wait for one, or end one with stop_task.`,
  noCommand: 'The command is empty.',
  badCommand: 'A command must be under 100 KB and have no NUL character. Put a long script in a file.',
  oneSource: 'Give either command or url.',
  badUrl: 'url must be a WebSocket address, such as wss://example.com/feed.',
  sandboxGone:
    'Not run: it was allowed to run in a sandbox, and there is none here now. Call again to ask for it without one.',
  noNetwork: 'The network is off here. An owner can turn it on with /session.set shell.network on.',
  movedToBackground: 'Still running, so it is now a background job. A notice will bring its end.',
  whole: (summary: string, output: string): string => `${summary}\n${output}`.trimEnd(),
  cut: (summary: string, tail: string, path: string): string =>
    `${summary} The end of its output follows; read_output has all of ${path}\n${tail}`,
  ended: ({ id, name, path }: Named, summary: string, tail: string): Framed =>
    nest('notice', { type: 'job', id, name, output: path }, [plain(summary), tail !== '' && frame('result', {}, tail)]),
  event: ({ id }: Named, lines: string): Framed =>
    nest('notice', { type: 'monitor', id }, [frame('result', {}, lines)]),
};

export const branchProblems = {
  unpublished: (summary: string, problem: string): string =>
    `${summary} Any new commits have not reached your branch in the repository: ${problem}`,
  moved: (commit: string): string => `somebody else moved it to ${commit}, so merge that commit.`,
};
