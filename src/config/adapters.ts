// Describes each adapter once: its section of the config, what it can do, and what set-up asks. The questions are plain
// data, so that any front end can show them. The code that runs an adapter is listed in src/adapters/load.ts.
import * as z from 'zod';
import type { Json } from '../util/json.ts';
import type { Text } from '../util/text.ts';
import { anySection, baseUrl, expected, optional, section, text } from './fields.ts';

export interface Question {
  /** Where the answer goes, within the section at `PlatformSetup.path`. */
  key: string;
  label: Text;
  /** The answer is a secret. It is kept in `.env` under this name. */
  variable?: string;
  /** The answer if none is typed. */
  usual?: string;
  /** The source of a regular expression that the answer must match, and an answer that does. */
  form?: { pattern: string; example: string };
}

export interface PlatformSetup {
  /** The prefix of its people's ids. */
  platform: string;
  label: string;
  /** Whether it gets a question of its own, and the usual answer. The others are offered in one list. */
  suggested?: boolean;
  /** Its section, within the adapter's. */
  path: readonly string[];
  /** The packages that must be installed beside the config. */
  packages?: readonly string[];
  /** What to do on the platform first. */
  instructions: Text;
  questions: readonly Question[];
  /** Other sections that it needs, within the adapter's. One that exists is left alone. */
  needs?: readonly { path: readonly string[]; value: Json }[];
}

interface Abilities {
  uploadMiB: number;
  /** Every account and group has a number, so any other id is a mistake. */
  hasNumericIds: boolean;
}

interface AdapterDescription {
  schema: z.ZodType;
  /** Present if the adapter serves one platform, which then has the adapter's name. */
  abilities?: Abilities;
  setups: readonly PlatformSetup[];
}

const same = (words: string): Text => ({ en: words, zh: words });

const bot = section({ token: text("the bot's token"), apiRoot: optional(baseUrl) });

const telegram = {
  schema: bot,
  abilities: { uploadMiB: 50, hasNumericIds: true },
  setups: [
    {
      platform: 'telegram',
      label: 'Telegram',
      suggested: true,
      path: [],
      instructions: {
        en: 'Send /newbot to https://t.me/BotFather, and it gives you a token.',
        zh: '向 https://t.me/BotFather 发送 /newbot，即可得到令牌。',
      },
      questions: [
        {
          key: 'token',
          label: { en: 'Telegram bot token', zh: 'Telegram 机器人令牌' },
          variable: 'TELEGRAM_BOT_TOKEN',
        },
      ],
    },
  ],
} satisfies AdapterDescription;

const discord = {
  schema: bot,
  abilities: { uploadMiB: 10, hasNumericIds: true },
  setups: [
    {
      platform: 'discord',
      label: 'Discord',
      suggested: false,
      path: [],
      instructions: {
        en: 'Create an application at https://discord.com/developers/applications.\nUnder Bot, turn on Message Content Intent and press Reset Token.',
        zh: '在 https://discord.com/developers/applications 创建应用。\n在 Bot 页开启 Message Content Intent，再点击 Reset Token。',
      },
      questions: [
        { key: 'token', label: { en: 'Discord bot token', zh: 'Discord 机器人令牌' }, variable: 'DISCORD_BOT_TOKEN' },
      ],
    },
  ],
} satisfies AdapterDescription;

// A plugin that is named with no options is still loaded.
const koishiPlugins = z.record(
  z.string(),
  z.preprocess((options) => options ?? {}, anySection),
  expected('a section of plugins by name'),
);

const httpAddress = (example: string): Question['form'] => ({ pattern: '^https?://\\S+$', example });

const koishi = {
  schema: section({ plugins: koishiPlugins.prefault({}) }),
  setups: [
    {
      platform: 'onebot',
      label: 'QQ',
      path: ['plugins', 'adapter-onebot'],
      instructions: {
        en: "Log the bot's account in to a OneBot v11 implementation such as NapCat.\nTurn on its WebSocket server, with an access token.",
        zh: '在 NapCat 等 OneBot v11 实现中登录机器人的账号。\n开启其 WebSocket 服务器，并设置访问令牌。',
      },
      questions: [
        { key: 'token', label: { en: 'Access token', zh: '访问令牌' }, variable: 'ONEBOT_TOKEN' },
        {
          key: 'selfId',
          label: { en: "The bot's QQ number", zh: '机器人的 QQ 号' },
          form: { pattern: '^\\d+$', example: '123456789' },
        },
        {
          key: 'endpoint',
          label: { en: "The WebSocket server's address", zh: 'WebSocket 服务器地址' },
          usual: 'ws://127.0.0.1:3001',
          form: { pattern: '^wss?://\\S+$', example: 'ws://127.0.0.1:3001' },
        },
      ],
    },
    {
      platform: 'slack',
      label: 'Slack',
      path: ['plugins', 'adapter-slack'],
      packages: ['@satorijs/adapter-slack'],
      instructions: {
        en: 'Create an app at https://api.slack.com/apps, with Socket Mode and Interactivity on.\ndocs/qq.md lists its scopes and events.',
        zh: '在 https://api.slack.com/apps 创建应用，开启 Socket Mode 和 Interactivity。\n所需的权限和事件见 docs/qq.md。',
      },
      questions: [
        {
          key: 'token',
          label: { en: 'App-level token (xapp-)', zh: '应用级令牌（xapp-）' },
          variable: 'SLACK_APP_TOKEN',
        },
        { key: 'botToken', label: { en: 'Bot token (xoxb-)', zh: '机器人令牌（xoxb-）' }, variable: 'SLACK_BOT_TOKEN' },
      ],
    },
    {
      platform: 'lark',
      label: 'Lark or Feishu',
      path: ['plugins', 'adapter-lark'],
      packages: ['@satorijs/adapter-lark'],
      instructions: {
        en: 'Create a custom app with a bot, and receive its events and callbacks by long connection.\ndocs/qq.md lists them.',
        zh: '创建带机器人的企业自建应用，并使用长连接接收事件和回调。\n所需的事件见 docs/qq.md。',
      },
      questions: [
        { key: 'appSecret', label: same('App Secret'), variable: 'LARK_APP_SECRET' },
        { key: 'appId', label: same('App ID'), form: { pattern: '^cli_\\w+$', example: 'cli_a1b2c3' } },
        {
          key: 'platform',
          label: { en: 'feishu (China) or lark (elsewhere)', zh: 'feishu（国内）或 lark（海外）' },
          usual: 'feishu',
          form: { pattern: '^(feishu|lark)$', example: 'lark' },
        },
      ],
    },
    {
      platform: 'matrix',
      label: 'Matrix',
      path: ['plugins', 'adapter-matrix'],
      packages: ['@satorijs/adapter-matrix'],
      needs: [{ path: ['plugins', 'server'], value: { port: 5141 } }],
      instructions: {
        en: 'Register Errand with your homeserver as an application service.\ndocs/qq.md has the registration file.',
        zh: '在你的 homeserver 上把 Errand 注册为 application service。\n注册文件见 docs/qq.md。',
      },
      questions: [
        { key: 'asToken', label: same('as_token'), variable: 'MATRIX_AS_TOKEN' },
        { key: 'hsToken', label: same('hs_token'), variable: 'MATRIX_HS_TOKEN' },
        {
          key: 'id',
          label: { en: "The bot's user name", zh: '机器人的用户名' },
          usual: 'errand',
          form: { pattern: '^[a-z0-9._=+/-]+$', example: 'errand' },
        },
        {
          key: 'host',
          label: { en: "The server's name", zh: '服务器名称' },
          form: { pattern: '^[^\\s/@]+$', example: 'example.org' },
        },
        {
          key: 'endpoint',
          label: { en: "The homeserver's address", zh: 'homeserver 地址' },
          usual: 'http://127.0.0.1:8008',
          form: httpAddress('https://matrix.example.org'),
        },
      ],
    },
    {
      platform: 'satori',
      label: 'Satori',
      path: ['plugins', 'adapter-satori'],
      packages: ['@satorijs/adapter-satori'],
      instructions: {
        en: 'Start a server of the Satori protocol, with a token.',
        zh: '启动 Satori 协议的服务端，并设置令牌。',
      },
      questions: [
        { key: 'token', label: { en: "The server's token", zh: '服务端令牌' }, variable: 'SATORI_TOKEN' },
        {
          key: 'endpoint',
          label: { en: "The server's address", zh: '服务端地址' },
          form: httpAddress('http://127.0.0.1:5140/satori'),
        },
      ],
    },
  ],
} satisfies AdapterDescription;

const described = { telegram, discord, koishi };

export type AdapterName = keyof typeof described;
export type AdapterConfigs = { [Name in AdapterName]: z.output<(typeof described)[Name]['schema']> };

export const adapterDescriptions: Record<AdapterName, AdapterDescription> = described;
export const adapterNames = Object.keys(described) as AdapterName[];

export const adaptersSection = section(
  Object.fromEntries(adapterNames.map((name) => [name, optional<unknown>(described[name].schema)])),
) as z.ZodType<Partial<AdapterConfigs>>;

/** The platforms that have an adapter of their own, under the same name. */
export const ownPlatforms: readonly string[] = adapterNames.filter((name) => adapterDescriptions[name].abilities);

export function abilitiesOf(platform: string): Abilities {
  return adapterDescriptions[platform as AdapterName]?.abilities ?? { uploadMiB: 30, hasNumericIds: false };
}

/** Only an id such as Matrix's `@name:example.org` may start with `@`. Anything else that does is a handle. */
export function isAccountId(platform: string, account: string): boolean {
  return (abilitiesOf(platform).hasNumericIds ? /^-?\d+$/ : /^(?:[^\s,@]|@[^\s,:]+:[^\s,])[^\s,]*$/).test(account);
}
