// A platform, a model, some people and a bot, all thrown away when the test ends.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, TestRunner } from 'vitest';
import { stringify } from 'yaml';
import type { AppOptions } from '../../src/app.ts';
import { setLevel } from '../../src/authority/authority.ts';
import { allowPlace } from '../../src/gateway/inbound/access.ts';
import { type Handler, startModel } from '../standins/model.ts';
import type { PlatformStandIn } from '../standins/platform.ts';
import { startTelegram, type TelegramStandIn } from '../standins/telegram.ts';
import { type Bot, type CrashPoint, LocalBot } from './bot.ts';
import { freshDatabase } from './databases.ts';
import { Chat, Member } from './dialogue.ts';
import { ProcessBot } from './process-bot.ts';
import { puppet } from './puppet.ts';

export interface WorldOptions<Platform extends PlatformStandIn = TelegramStandIn> {
  /** Default: Telegram. */
  platform?: () => Promise<Platform>;
  /** Default: SQLite, unless `ERRAND_TEST_DATABASE=postgres`. A world with a process of its own ignores that. */
  database?: 'sqlite' | 'postgres';
  /** Default: the puppet. */
  model?: Handler;
  /** The global layer. */
  settings?: Record<string, unknown>;
  /** Top-level keys of the config. */
  config?: Record<string, unknown>;
  /** Files to write beside the config, by relative path. */
  files?: Record<string, string | Buffer>;
  features?: AppOptions['features'];
  /** Errors in the log fail the test, unless they match this. */
  expectedErrors?: RegExp;
}

/** Lets the owner use every tool without a card, for tests that are not about cards. */
export const noCards = { authority: { restrictedPolicy: { allow: ['tool:*'] } } };

async function build<Platform extends PlatformStandIn, TheBot extends Bot>(
  options: WorldOptions<Platform>,
  makeBot: (configFile: string, dataDir: string) => TheBot,
) {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'errand-')));
  const platform = (await (options.platform ?? startTelegram)()) as Platform;
  const idOf = (number: string) => platform.idOf?.(number) ?? number;
  const model = await startModel();
  model.respond(options.model ?? puppet);

  const configDir = join(dir, 'config');
  const configFile = join(configDir, 'errand.yaml');
  const dataDir = join(dir, 'data');
  const config = {
    owners: [`${platform.platform}:${idOf('1001')}`],
    dataDir,
    database: options.database === 'postgres' ? await freshDatabase() : undefined,
    providers: { local: { type: 'openai-compatible', baseUrl: model.baseUrl, apiKey: model.apiKey } },
    adapters: platform.adapterConfig,
    console: { enabled: false },
    ...options.config,
    settings: { model: 'local/test', 'limits.turnsPerMinute': 0, ...options.settings },
  };
  for (const [path, content] of Object.entries({ 'errand.yaml': stringify(config), ...options.files })) {
    mkdirSync(dirname(join(configDir, path)), { recursive: true });
    writeFileSync(join(configDir, path), content);
  }

  const bot = makeBot(configFile, dataDir);
  const stage = { platform, bot };
  const member = (id: string, name: string) => new Member(stage, { id: idOf(id), name, handle: name.toLowerCase() });
  const groupAt = (id: string, title: string) =>
    new Chat(stage, { type: 'group', id: platform.platform === 'telegram' ? `-${id}` : idOf(id), title });

  let closing: Promise<void> | undefined;
  const close = async () => {
    await bot.stop();
    await Promise.all([platform.close(), model.close()]);
    rmSync(dir, { recursive: true, force: true });
    const errors = bot.logs.filter((line) => / ERROR /.test(line) && !options.expectedErrors?.test(line));
    const faults = bot instanceof LocalBot ? bot.faults : [];
    expect([...platform.violations, ...model.violations, ...errors, ...faults]).toEqual([]);
  };
  const world = {
    ...stage,
    model,
    dir,
    configDir,
    configFile,
    dataDir,
    databaseUrl: config.database,
    member,
    groupAt,
    owner: member('1001', 'Olivia'),
    /** Level 2. */
    admin: member('1002', 'Adam'),
    /** Level 1. */
    trusted: member('1003', 'Tara'),
    /** Level 0, like `bob`. */
    alice: member('1004', 'Alice'),
    bob: member('1005', 'Bob'),
    /** Already allowed. */
    group: groupAt('100200', 'Team'),
    /** Also checks that nothing broke a stand-in's rules or logged an error. It runs by itself when the test ends. */
    close: () => {
      closing ??= close();
      return closing;
    },
  };
  onTestFinished(world.close);
  return world;
}

export type World<Platform extends PlatformStandIn = TelegramStandIn> = Awaited<
  ReturnType<typeof build<Platform, LocalBot>>
>;

export async function openWorld<Platform extends PlatformStandIn = TelegramStandIn>(
  options: WorldOptions<Platform> = {},
): Promise<World<Platform>> {
  const database = process.env.ERRAND_TEST_DATABASE === 'postgres' ? 'postgres' : 'sqlite';
  const world = await build({ database, ...options }, (configFile) => new LocalBot(configFile, options.features));
  const { bot, platform, admin, trusted, group } = world;
  await bot.start();
  await bot.core.store.commit([setLevel(admin.id, 2), setLevel(trusted.id, 1), ...(await placesOf(world, group))]);
  await platform.connected();
  return world;
}

async function placesOf({ platform }: { platform: PlatformStandIn }, { room }: Chat) {
  return [allowPlace(`${platform.platform}:${room.id}`, true)];
}

/** The built command in its own process. It is not started, nobody has a level, and no group is allowed yet. */
export function buildProcessWorld<Platform extends PlatformStandIn = TelegramStandIn>(
  options: WorldOptions<Platform> & { env?: Record<string, string> } = {},
) {
  return build(options, (configFile, dataDir) => new ProcessBot(configFile, dataDir, options.env));
}

/**
 * Plays a dialogue undisturbed, and then again for each of its commits: once with a crash just before that commit,
 * and once just after. The bot restarts by itself, and the dialogue's own checks must hold every time.
 * `npm run test:fast` skips the test.
 */
export async function crashAtEveryCommit<Platform extends PlatformStandIn = TelegramStandIn>(
  options: WorldOptions<Platform>,
  dialogue: (world: World<Platform>) => Promise<void>,
): Promise<void> {
  if (process.env.ERRAND_TEST_MODE === 'fast') TestRunner.getCurrentTest()?.context.skip('runs in npm test');

  const play = async (point?: CrashPoint) => {
    const world = await openWorld(options);
    world.bot.commits = 0;
    world.bot.crashAt = point;
    try {
      await dialogue(world);
      await world.bot.settle();
      const { commits, crashes } = world.bot;
      await world.close();
      return { commits, crashes };
    } catch (error) {
      throw new Error(`With ${point ? `a crash ${point.when} commit ${point.commit}` : 'no crash'}: ${error}`, {
        cause: error,
      });
    }
  };

  const { commits, crashes: planned } = await play();
  let interrupted = 0;
  for (let commit = 1; commit <= commits; commit++) {
    for (const when of ['before', 'after'] as const) interrupted += (await play({ commit, when })).crashes - planned;
  }
  // Sessions that run side by side may need a commit or two fewer than the first time.
  expect(interrupted, 'crashes that interrupted the dialogue').toBeGreaterThan(commits);
}
