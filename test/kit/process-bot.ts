// The built `errand` command in a process of its own.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import Sqlite from 'better-sqlite3';
import type { Bot } from './bot.ts';
import { until } from './until.ts';

export const builtCommand = join(import.meta.dirname, '../../dist/cli/main.js');

export class ProcessBot implements Bot {
  readonly logs: string[] = [];
  readonly superseded = new Set<string>();
  child?: ChildProcess;
  /** What Node runs. */
  command: string[];
  readonly #dataDir: string;
  readonly #env: Record<string, string>;

  constructor(configFile: string, dataDir: string, env: Record<string, string> = {}) {
    this.command = [builtCommand, 'start', '--config', configFile];
    this.#dataDir = dataDir;
    this.#env = env;
  }

  async start(): Promise<void> {
    const from = this.logs.length;
    const env = { PATH: process.env.PATH, ...this.#env };
    const child = spawn(process.execPath, this.command, {
      env,
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.child = child;
    for (const input of [child.stdout, child.stderr])
      createInterface({ input }).on('line', (line) => this.logs.push(line));
    const isUp = () => this.logs.slice(from).some((line) => /Errand is running|No model is connected/.test(line));
    await until(
      () => isUp() || child.exitCode !== null,
      () => `errand to start:\n${this.logs.join('\n')}`,
    );
    if (!isUp()) throw new Error(`errand did not start:\n${this.logs.join('\n')}`);
  }

  async kill(signal: NodeJS.Signals): Promise<void> {
    const { child } = this;
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.kill(signal);
    await once(child, 'close');
  }

  stop(): Promise<void> {
    return this.kill('SIGTERM');
  }

  async crashAndRestart(): Promise<void> {
    await this.kill('SIGKILL');
    await this.start();
  }

  async received(messageId: string): Promise<void> {
    const query = `SELECT 1 FROM newest_messages WHERE CAST(message_id AS INTEGER) >= ${BigInt(messageId)}`;
    await until(() => this.rows(query).length > 0, `the bot to receive message ${messageId}`);
  }

  async delivered(): Promise<void> {
    await until(() => this.rows('SELECT 1 FROM outbox WHERE error IS NULL').length === 0, 'the outbox to empty');
  }

  async settle(): Promise<void> {
    const unfinished = () =>
      this.rows(`
        SELECT 1 FROM sessions WHERE busy = 1 UNION SELECT 1 FROM outbox WHERE error IS NULL
        UNION SELECT 1 FROM errand_backlog UNION SELECT 1 FROM inbox WHERE wake_at <= ${Date.now()}`);
    await until(
      () => unfinished().length === 0,
      () => `the bot to settle. Its log:\n${this.logs.join('\n')}`,
    );
  }

  rows<Row = Record<string, unknown>>(query: string): Row[] {
    const database = new Sqlite(join(this.#dataDir, 'errand.db'), { readonly: true });
    try {
      return database.prepare(query).all() as Row[];
    } finally {
      database.close();
    }
  }
}
