// Several processes of the built command on one database. Each has its own copy of the config, as on its own machine,
// and its own model stand-in, so that a test knows which of them asked.
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import Sqlite from 'better-sqlite3';
import { queryPostgres } from '../kit/postgres.ts';
import { builtCommand } from '../kit/process-bot.ts';
import { until } from '../kit/until.ts';
import { type Answer, type ModelStandIn, type SeenRequest, startModel } from '../standins/model.ts';
import type { Account, Room } from '../standins/platform.ts';
import { startTelegram, type TelegramStandIn } from '../standins/telegram.ts';

export interface FleetOptions {
  database?: string;
  model(request: SeenRequest, machine: Machine): Answer | Promise<Answer>;
  config?: Record<string, unknown>;
  settings?: Record<string, unknown>;
  env?: Record<string, string>;
}

export const owner: Account = { id: '1001', name: 'Olivia' };
export const dmOf = ({ id }: Account): Room => ({ type: 'dm', id });

export class Machine {
  log = '';
  /** A command that becomes the one after it, such as `nsenter`. */
  wrapper: string[] = [];
  #child?: ChildProcess;

  constructor(
    readonly args: string[],
    readonly configFile: string,
    readonly model: ModelStandIn,
    readonly env?: Record<string, string>,
  ) {}

  /** Rejects with what it printed, if it exits instead. */
  async start(): Promise<this> {
    const from = this.log.length;
    const [command, ...args] = [...this.wrapper, process.execPath, builtCommand, ...this.args];
    const child = spawn(command as string, [...args, '--config', this.configFile], {
      env: { PATH: process.env.PATH, ...this.env },
      stdio: ['ignore', 'pipe', 'pipe'],
    });
    this.#child = child;
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on('line', (line) => {
        this.log += `${line}\n`;
      });
    }
    child.on('close', () => {
      this.#child = undefined;
    });
    const isUp = () => this.log.includes('Errand is running', from);
    await until(
      () => isUp() || !this.#child,
      () => `errand to start:\n${this.log}`,
      60_000,
    );
    if (!isUp()) throw new Error(this.log.slice(from));
    return this;
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get isRunning(): boolean {
    return this.#child !== undefined;
  }

  /** Edits the config file in one step, as an editor does. */
  changeSettings(settings: Record<string, unknown>): void {
    const config = JSON.parse(readFileSync(this.configFile, 'utf8'));
    const draft = `${this.configFile}.draft`;
    writeFileSync(draft, JSON.stringify({ ...config, settings: { ...config.settings, ...settings } }));
    renameSync(draft, this.configFile);
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  /** Gives its exit code. */
  async end(signal: NodeJS.Signals): Promise<number | null> {
    this.signal(signal);
    return this.#child ? (await once(this.#child, 'close'))[0] : null;
  }

  logs(text: string): Promise<boolean> {
    return until(
      () => this.log.includes(text),
      () => `"${text}" in the log:\n${this.log}`,
    );
  }
}

export class Fleet {
  readonly machines: Machine[] = [];
  readonly dir = realpathSync(mkdtempSync(join(tmpdir(), 'errand-')));

  private constructor(
    readonly platform: TelegramStandIn,
    readonly options: FleetOptions,
  ) {}

  static async open(options: FleetOptions): Promise<Fleet> {
    return new Fleet(await startTelegram(), options);
  }

  get log(): string {
    return this.machines.map(({ args, log }, index) => `--- ${index}: errand ${args.join(' ')}\n${log}`).join('');
  }

  /** A machine that is not started yet. `command` is what follows `errand`. */
  async add(command: string, overrides: Record<string, unknown> = {}): Promise<Machine> {
    const model = await startModel({ record: false });
    const configDir = join(this.dir, `machine-${this.machines.length}`);
    const machine = new Machine(command.split(' '), join(configDir, 'errand.yaml'), model, this.options.env);
    this.machines.push(machine);
    model.respond((request) => this.options.model(request, machine));
    const config = {
      owners: [`telegram:${owner.id}`],
      dataDir: join(this.dir, 'data'),
      database: this.options.database,
      providers: { local: { type: 'openai-compatible', baseUrl: model.baseUrl, apiKey: model.apiKey } },
      adapters: this.platform.adapterConfig,
      console: { enabled: false },
      settings: { model: 'local/test', access: 'open', 'subtask.gatherMs': 0, ...this.options.settings },
      ...this.options.config,
      ...overrides,
    };
    mkdirSync(configDir);
    writeFileSync(machine.configFile, JSON.stringify(config));
    return machine;
  }

  async run(command: string, overrides?: Record<string, unknown>): Promise<Machine> {
    return (await this.add(command, overrides)).start();
  }

  texts(room: Room): string[] {
    return this.platform.seen(room).map(({ text }) => text);
  }

  sees(room: Room, text: string, timeoutMs = 45_000) {
    return until(
      () => this.platform.seen(room).findLast((message) => message.text.includes(text)),
      () => `"${text}" in ${room.id}, which has:\n${this.texts(room).join('\n---\n')}\n${this.log}`,
      timeoutMs,
    );
  }

  /** Says something in the person's DM, and waits for a message there with `answer` in it. */
  asks(from: Account, text: string, answer: string) {
    this.platform.say(from, dmOf(from), text);
    return this.sees(dmOf(from), answer);
  }

  async rows<Row = Record<string, unknown>>(query: string): Promise<Row[]> {
    if (this.options.database) return queryPostgres<Row>(this.options.database, query);
    const database = new Sqlite(join(this.dir, 'data/errand.db'));
    try {
      const statement = database.prepare<[], Row>(query);
      if (statement.reader) return statement.all();
      statement.run();
      return [];
    } finally {
      database.close();
    }
  }

  async isIdle(): Promise<boolean> {
    const unfinished = await this.rows(`
      SELECT id FROM sessions WHERE busy = 1 UNION SELECT chat_key FROM outbox WHERE error IS NULL
      UNION SELECT session_id FROM inbox WHERE wake_at <= ${Date.now()}`);
    return unfinished.length === 0;
  }

  async settle(): Promise<void> {
    await until(
      () => this.isIdle(),
      () => `the work to end:\n${this.log}`,
      60_000,
    );
  }

  async close(): Promise<void> {
    await Promise.all(this.machines.map((machine) => machine.end('SIGKILL')));
    await Promise.all([this.platform.close(), ...this.machines.map(({ model }) => model.close())]);
    rmSync(this.dir, { recursive: true, force: true });
  }
}
