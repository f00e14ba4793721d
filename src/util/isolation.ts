// Every process and worker thread is started here. Neither is given Errand's environment, which holds its secrets.
// Work that may never end gets a thread. Work that may also take gigabytes gets a process, which can die alone.
import type { ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import type { Worker, WorkerOptions } from 'node:worker_threads';
import type { Options } from 'execa';

const longestRunMs = 120_000;
const mostCharacters = 64 * 2 ** 20;
const passedOn = ['PATH', 'HOME', 'USER', 'LOGNAME', 'LANG', 'LC_ALL', 'TZ', 'TMPDIR'];

export interface Program {
  argv: readonly string[];
  cwd?: string;
  /** Its whole environment. The default is `cleanEnvironment()`. */
  env?: NodeJS.ProcessEnv;
  /** These become descriptors 3, 4 and so on. */
  fds?: readonly number[];
}

export type Subprocess = ChildProcessByStdio<Writable, Readable, Readable>;

export function cleanEnvironment(): NodeJS.ProcessEnv {
  return { ...Object.fromEntries(passedOn.map((name) => [name, process.env[name]])), TERM: 'dumb' };
}

/** Rejects if the program cannot be started. Read its output at once, since output that nobody reads is discarded. */
export async function startProcess(
  { argv: [file = '', ...args], cwd, env = cleanEnvironment(), fds = [] }: Program,
  options: Pick<Options, 'detached' | 'timeout' | 'cancelSignal'> = {},
): Promise<{ child: Subprocess }> {
  const { execa } = await import('execa');
  const child = execa(file, args, {
    ...options,
    cwd,
    env,
    extendEnv: false,
    stdio: ['pipe', 'pipe', 'pipe', ...fds] as Options['stdio'],
    buffer: false,
    killSignal: 'SIGKILL',
    // Errand handles signals itself, and ends its processes as it stops.
    cleanup: false,
  });
  // A write fails only if the program has ended, and its exit says why.
  child.stdin?.on('error', () => {});
  await Promise.race([once(child, 'spawn'), child.catch((error) => Promise.reject(error.cause ?? error))]);
  // It is wrapped because execa's subprocess is also a promise, of its own end.
  return { child: child as unknown as Subprocess };
}

async function textOf(stream: Readable): Promise<string> {
  let text = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    text += chunk;
    if (text.length > mostCharacters) throw new Error('The program printed too much.');
  }
  return text.trim();
}

export interface RunOptions<Result> {
  input?: string | Readable;
  signal?: AbortSignal;
  /** Takes exit code 1 with no complaint as success, since that is how git answers "no". */
  mayAnswerNo?: boolean;
  /** Reads the output. The default gives all of it as trimmed text. */
  read?(output: Readable): Promise<Result>;
}

/** Runs a short-lived program to its end. If it fails, the error is what it printed about that. */
export async function runProgram<Result = string>(program: Program, options: RunOptions<Result> = {}): Promise<Result> {
  const { input = '', signal, mayAnswerNo, read = textOf } = options;
  const { child } = await startProcess(program, { timeout: longestRunMs, cancelSignal: signal });
  if (typeof input === 'string') child.stdin.end(input);
  else input.pipe(child.stdin);
  try {
    const [result, complaint, [code, killedBy]] = await Promise.all([
      read(child.stdout.pipe(new PassThrough())),
      textOf(child.stderr),
      once(child, 'close'),
    ]);
    signal?.throwIfAborted();
    if (code === 0 || (mayAnswerNo && code === 1 && !complaint)) return result as Result;
    throw new Error(complaint.slice(0, 1000) || `${program.argv[0]} ended with ${code ?? killedBy}.`);
  } finally {
    child.kill('SIGKILL');
    child.stdout.destroy();
  }
}

/** Runs a Node script in a process. It gets `input` as JSON, and prints its answer as JSON. */
export async function runScript<Answer>(
  script: URL,
  input: object,
  { signal, nodeOptions = [] }: { signal: AbortSignal; nodeOptions?: readonly string[] },
): Promise<Answer> {
  const program = { argv: [process.execPath, ...nodeOptions, fileURLToPath(script)], env: {} };
  return JSON.parse(await runProgram(program, { input: JSON.stringify(input), signal }));
}

/** The caller ends the thread with `terminate`. */
export function startThread(script: URL, options: Pick<WorkerOptions, 'workerData' | 'resourceLimits'> = {}): Worker {
  const { Worker } = process.getBuiltinModule('node:worker_threads');
  // `askThread` reports errors. Without a listener, one that came between two questions would end Errand.
  return new Worker(script, { ...options, env: {}, execArgv: [] }).on('error', () => {});
}

/** Resolves to the thread's next message, so ask one question at a time. */
export async function askThread<Answer>(thread: Worker, question: unknown, signal: AbortSignal): Promise<Answer> {
  thread.postMessage(question);
  return (await once(thread, 'message', { signal }))[0];
}
