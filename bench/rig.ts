// Stand-ins for a platform and a model in this process, and the bot under test in a process of its own.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { type Handler, type ModelStandIn, startModel } from '../test/standins/model.ts';
import type { Account, PlatformStandIn, Room, Seen } from '../test/standins/platform.ts';
import { startTelegram } from '../test/standins/telegram.ts';

export interface RigOptions {
  platform?: () => Promise<PlatformStandIn>;
  /** Default: a short answer, at once. */
  model?: Handler;
  /** Beside the stand-in's. */
  providers?: Record<string, unknown>;
  config?: Record<string, unknown>;
  settings?: Record<string, unknown>;
  /** A module of `bench/` that the measured process loads first. */
  preload?: string;
}

export const owner: Account = { id: '1001', name: 'Olivia' };
export const member = (index: number): Account => ({ id: `${2000 + index}`, name: `Member ${index}` });
export const dmOf = ({ id }: Account): Room => ({ type: 'dm', id });

const inProject = (path: string) => join(import.meta.dirname, '..', path);
const patienceMs = 120_000;

export class Rig {
  readonly #waiting = new Map<string, (message: Seen) => void>();
  #child?: ChildProcess;
  #log = '';

  private constructor(
    readonly platform: PlatformStandIn,
    readonly model: ModelStandIn,
    readonly dir: string,
    readonly preloads: string[],
  ) {
    platform.onChange((room, message?: Seen) => {
      const waiter = this.#waiting.get(room.id);
      const newest = waiter && (message ?? platform.seen(room).at(-1));
      if (newest) waiter(newest);
    });
  }

  static async open(options: RigOptions = {}): Promise<Rig> {
    // On the project's own disk: the temporary folder is often in memory, where a flush costs nothing.
    const dir = mkdtempSync(inProject('data/bench-'));
    const preloads = ['probe.js', ...(options.preload ? [options.preload] : [])];
    const platform = await (options.platform ?? startTelegram)();
    const rig = new Rig(platform, await startModel({ record: false }), dir, preloads);
    rig.model.respond(options.model ?? (() => 'Here is a short answer to your question.'));
    const config = {
      owners: [`${rig.platform.platform}:${owner.id}`],
      dataDir: rig.dataDir,
      providers: {
        local: { type: 'openai-compatible', baseUrl: rig.model.baseUrl, apiKey: rig.model.apiKey },
        ...options.providers,
      },
      adapters: rig.platform.adapterConfig,
      console: { port: 0 },
      ...options.config,
      settings: {
        model: 'local/test',
        'limits.turnsPerMinute': 1e9,
        'limits.tokensPerDay': 1e15,
        access: 'open',
        ...options.settings,
      },
    };
    mkdirSync(rig.dataDir);
    writeFileSync(rig.configFile, JSON.stringify(config));
    return rig;
  }

  get dataDir(): string {
    return join(this.dir, 'data');
  }

  get configFile(): string {
    return join(this.dir, 'errand.yaml');
  }

  /** What the process has printed. */
  get log(): string {
    return this.#log;
  }

  start(subject: 'errand' | 'relay' = 'errand', nodeOptions: string[] = []): void {
    const { model, platform } = this;
    const [script = '', ...args] =
      subject === 'errand'
        ? ['dist/cli/main.js', 'start', '--config', this.configFile]
        : [`bench/relays/${platform.platform}.js`];
    this.#child = fork(inProject(script), args, {
      execArgv: [
        ...this.preloads.map((file) => `--import=${pathToFileURL(inProject(`bench/${file}`))}`),
        ...nodeOptions,
      ],
      env: {
        PATH: process.env.PATH,
        MODEL_URL: model.baseUrl,
        MODEL_KEY: model.apiKey,
        ADAPTERS: JSON.stringify(platform.adapterConfig),
      },
      silent: true,
    });
    this.#log = '';
    for (const stream of [this.#child.stdout, this.#child.stderr]) {
      stream?.on('data', (chunk) => {
        this.#log += chunk;
      });
    }
  }

  /** Resolves to the bot's next message in that room that matches. */
  next(room: Room, pattern = /./): Promise<Seen> {
    return new Promise((resolve, reject) => {
      const giveUp = setTimeout(
        () => reject(new Error(`No ${pattern} came to ${room.id}. The log:\n${this.#log}`)),
        patienceMs,
      );
      this.#waiting.set(room.id, (message) => {
        if (!pattern.test(message.text)) return;
        clearTimeout(giveUp);
        this.#waiting.delete(room.id);
        resolve(message);
      });
    });
  }

  /** Says something, and resolves to the reply. */
  turn(from: Account, text: string, { room = dmOf(from), until }: { room?: Room; until?: RegExp } = {}): Promise<Seen> {
    const reply = this.next(room, until);
    this.platform.say(from, room, text);
    return reply;
  }

  async usage(): Promise<{ mebibytes: number; cpuMs: number }> {
    const child = this.#child as ChildProcess;
    child.send('usage');
    return (await once(child, 'message'))[0];
  }

  /** The mebibytes that outlive a full garbage collection, in a process that was started with `--expose-gc`. */
  async held(): Promise<number> {
    const child = this.#child as ChildProcess;
    child.send('held');
    return (await once(child, 'message'))[0];
  }

  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<void> {
    const child = this.#child;
    this.#child = undefined;
    if (child?.kill(signal)) await once(child, 'exit');
  }

  async close(): Promise<void> {
    await this.stop();
    await Promise.all([this.platform.close(), this.model.close()]);
    rmSync(this.dir, { recursive: true, force: true });
  }
}

export async function withRig<T>(options: RigOptions, use: (rig: Rig) => Promise<T>): Promise<T> {
  const rig = await Rig.open(options);
  try {
    return await use(rig);
  } finally {
    await rig.close();
  }
}
