import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { until } from '../kit/until.ts';

export interface RealServer {
  /** All that it has printed. */
  output(): string;
  stop(): Promise<void>;
}

/** Starts a program at low priority, and resolves once `readyUrl` answers with a success. */
export async function startServer(
  program: string,
  args: string[],
  readyUrl: string,
  env?: Record<string, string>,
): Promise<RealServer> {
  const child = spawn('nice', [program, ...args], { env: { ...process.env, ...env }, stdio: 'pipe' });
  const exited = once(child, 'exit');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  async function stop() {
    child.kill();
    await exited;
  }
  async function isReady() {
    if (child.exitCode !== null || child.signalCode) throw new Error(`${program} ended:\n${output}`);
    return (await fetch(readyUrl).catch(() => undefined))?.ok;
  }
  await until(isReady, () => `${program} to start:\n${output}`).catch(async (error) => {
    await stop();
    throw error;
  });
  return { output: () => output, stop };
}
