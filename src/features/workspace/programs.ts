// Runs one of Errand's own short-lived helpers, such as git, on files that it does not trust.
import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { PassThrough, type Readable, type Writable } from 'node:stream';

const timeoutMs = 120_000;
const maxChars = 64 * 2 ** 20;

export interface Program {
  argv: readonly string[];
  cwd: string;
  env?: NodeJS.ProcessEnv;
  /** Become descriptors 3, 4 and so on. */
  fds?: readonly number[];
}

export interface Running {
  input: Writable;
  output: Readable;
  /** All of the output, trimmed. */
  text(): Promise<string>;
}

async function textOf(stream: Readable): Promise<string> {
  let text = '';
  for await (const chunk of stream.setEncoding('utf8')) {
    text += chunk;
    if (text.length > maxChars) throw new Error('The program printed too much.');
  }
  return text.trim();
}

/** Throws what the program said if it fails. A silent exit code 1 is how git answers "no", and is not a failure. */
export async function run<T>(program: Program, use: (running: Running) => Promise<T>): Promise<T> {
  const { argv, cwd, env, fds = [] } = program;
  const [file = '', ...args] = argv;
  const child = spawn(file, args, {
    cwd,
    env,
    stdio: ['pipe', 'pipe', 'pipe', ...fds],
    timeout: timeoutMs,
    killSignal: 'SIGKILL',
  }) as ChildProcessByStdio<Writable, Readable, Readable>;
  // A write fails only if the program has ended, and its exit code says why.
  child.stdin.on('error', () => {});
  // Node discards output that nobody is reading yet when a program exits, so it is read from the start.
  const output = child.stdout.pipe(new PassThrough());
  try {
    const [value, said, [code, signal]] = await Promise.all([
      use({ input: child.stdin, output, text: () => textOf(output) }),
      textOf(child.stderr),
      once(child, 'close'),
    ]);
    if (code === 0 || (code === 1 && !said)) return value;
    throw new Error(said.slice(0, 1000) || `${file} ended with ${code ?? signal}.`);
  } finally {
    child.kill('SIGKILL');
    child.stdout.destroy();
  }
}
