// Work that may take minutes or gigabytes runs in a process that can be lost. A thread could take Errand with it.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

interface Limits {
  signal: AbortSignal;
  /** The most text that the answer can hold. */
  characters: number;
  nodeOptions?: readonly string[];
}

/** Gives the script `job` as JSON on its input, and resolves to the JSON that it prints. */
export async function runApart<Answer>(script: URL, job: object, limits: Limits): Promise<Answer> {
  const { signal, characters, nodeOptions = [] } = limits;
  const running = promisify(execFile)(process.execPath, [...nodeOptions, fileURLToPath(script)], {
    env: {},
    signal,
    killSignal: 'SIGKILL',
    // JSON spends up to six bytes on a character.
    maxBuffer: characters * 7,
  });
  // A write fails only if the process has died, and then `running` rejects.
  running.child.stdin?.on('error', () => {}).end(JSON.stringify(job));
  return JSON.parse((await running).stdout);
}
