// Declares each key of the config file once. Validation, defaults and the `Config` type all come from this schema.
import * as z from 'zod';
import { splitPersonId } from '../chat.ts';
import type { UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { parseProxy, proxyForm } from '../util/proxies.ts';
import { type AdapterConfigs, abilitiesOf, adaptersSection, isAccountId } from './adapters.ts';
import { isSection, type Problem } from './document.ts';
import {
  anySection,
  baseUrl,
  choice,
  expected,
  flag,
  list,
  named,
  oneOf,
  optional,
  section,
  text,
  verbatim,
  wholeNumber,
} from './fields.ts';
import { mcpServers } from './mcp-servers.ts';
import { problemsOf } from './problems.ts';
import { risks } from './risks.ts';

export { risks };
export type Risk = (typeof risks)[number];

const owner = text('<platform>:<id> with no space, such as telegram:1001', /^[a-z][\w-]*:[^\s,]+$/i)
  .transform((id) => id.replace(/^[^:]+/, (platform) => platform.toLowerCase()))
  .superRefine((id, context) => {
    const { platform, account } = splitPersonId(id);
    const form = abilitiesOf(platform).hasNumericIds ? 'numeric account id' : 'account id';
    const message = `expected the ${form}, which /whoami shows.`;
    if (!isAccountId(platform, account) || /^-\d+$/.test(account)) context.addIssue({ code: 'custom', message });
  });

const rate = z.preprocess(
  (value) => (typeof value === 'string' && /^\$?\d*\.?\d+$/.test(value) ? Number(value.replace('$', '')) : value),
  z.number(expected('dollars for a million tokens, such as 2.5')).min(0, expected('a price of 0 or more')),
);
const price = section({ input: rate, output: rate, cachedInput: optional(rate) });

const provider = section({
  type: choice(['openai-compatible', 'openai', 'anthropic', 'google', 'demo']),
  baseUrl: optional(baseUrl),
  apiKey: optional(text('a key')),
  headers: optional(named(verbatim)),
  prices: optional(named(price)),
}).refine((given) => given.type !== 'openai-compatible' || given.baseUrl, {
  path: ['baseUrl'],
  error: "is missing; expected the server's URL, such as http://127.0.0.1:11434/v1.",
});

const providers = named(provider).superRefine((byId, context) => {
  for (const id of Object.keys(byId).filter((name) => !/^[^\s/]+$/.test(name))) {
    context.addIssue({ code: 'custom', path: [id], message: 'expected a provider id with no slash or space.' });
  }
});

const proxy = z
  .preprocess((value) => (value === false ? 'off' : value), text(`off, or ${proxyForm}`))
  .transform((value) => (/^(off|none|false|no|direct)$/i.test(value) ? 'off' : value))
  .refine((value) => value === 'off' || (/:/.test(value) && parseProxy(value)), expected(`off, or ${proxyForm}`));

const level = oneOf<number | 'owner'>((value) =>
  /^owner$/i.test(String(value)) ? choice(['owner']) : wholeNumber(0, 2, 'a level: 0, 1, 2 or owner'),
);
const thresholdSection = section({ level: optional(level), confirm: optional(flag) });
const threshold = oneOf<z.output<typeof thresholdSection>>((value) =>
  isSection(value) ? thresholdSection : level.transform((bare) => ({ level: bare })),
);

// A pattern that can never match is refused, because the owner would believe that it protects something.
const capabilityForm = 'a capability such as tool:bash, command:clear or setting:model';
const capabilityGlob = text(capabilityForm, /^(?:(?:tool|command|setting):\S+|[^\s:]*[*{]\S*)$/).refine(
  (glob) => glob.includes(':') || glob.startsWith('*') || /^(tool|command|setting)\*/.test(glob),
  expected(capabilityForm),
);

const authority = section({
  restrictedPolicy: section({ allow: list(capabilityGlob) }).prefault({}),
  thresholds: named(threshold).superRefine((byCapability, context) => {
    for (const name of Object.keys(byCapability).filter((key) => !capabilityGlob.safeParse(key).success)) {
      context.addIssue({ code: 'custom', path: [name], message: `expected ${capabilityForm}.` });
    }
  }),
  deny: list(capabilityGlob),
});

const searxng = section({ type: choice(['searxng', 'brave']).transform(() => 'searxng' as const), baseUrl });
const brave = section({ type: choice(['brave']), apiKey: text('a Brave Search key'), baseUrl: optional(baseUrl) });
export type SearchConfig = z.output<typeof searxng | typeof brave>;
const search = oneOf<SearchConfig>((value) =>
  isSection(value) && /^brave$/i.test(String(value.type)) ? brave : searxng,
);

function flatten(values: Record<string, unknown>, prefix = ''): [string, unknown][] {
  return Object.entries(values).flatMap(([name, value]): [string, unknown][] => {
    if (isSection(value)) return flatten(value, `${prefix}${name}.`);
    return value === null ? [] : [[prefix + name, value]];
  });
}

const settings = anySection.transform((nested, context) => {
  const flat = new Map<string, unknown>();
  for (const [key, value] of flatten(nested)) {
    const message = 'is set twice, dotted and nested. Keep one of them.';
    if (flat.has(key)) context.addIssue({ code: 'custom', path: [key], message });
    flat.set(key, value);
  }
  return Object.fromEntries(flat);
});

const config = section({
  owners: list(owner),
  dataDir: text('a folder').default('data'),
  database: optional(text('a URL that starts with postgres://', /^postgres(ql)?:\/\//)),
  proxy: optional(proxy),
  providers,
  modelAliases: named(text('<provider id>/<model id>', /^[^\s/]+\/\S/)),
  adapters: adaptersSection.prefault({}),
  console: section({
    enabled: flag.default(true),
    host: text('a host name or address').default('127.0.0.1'),
    port: wholeNumber(0, 65535).default(7450),
    allowedHosts: list(text('a host name')),
  }).prefault({}),
  hooks: section({
    host: text('a host name or address').default('127.0.0.1'),
    port: wholeNumber(1, 65535).default(7451),
    publicUrl: optional(baseUrl),
  }).prefault({}),
  authority: authority.prefault({}),
  shell: section({
    sandbox: z.preprocess((value) => (value === false ? 'off' : value), choice(['auto', 'off'])).default('auto'),
    memoryMB: optional(wholeNumber(64, 100_000_000)),
    processes: optional(wholeNumber(32, 1_000_000)),
  }).prefault({}),
  search: optional(search),
  // How many sessions one process runs at once. Chats have their own slots, so a fan-out cannot starve them.
  slots: section({
    chats: wholeNumber(1, 10_000).default(128),
    background: wholeNumber(1, 10_000).default(32),
  }).prefault({}),
  mcpServers,
  plugins: list(text('a path or a package name')),
  // The global layer by dotted key. The features' declarations check the values.
  settings: settings.prefault({}),
});

/** The config as the rest of Errand sees it: checked, with references expanded and paths made absolute. */
export type Config = z.output<typeof config>;
export type TelegramConfig = AdapterConfigs['telegram'];
export type DiscordConfig = AdapterConfigs['discord'];
export type KoishiConfig = AdapterConfigs['koishi'];
export type AuthorityConfig = Config['authority'];

export function checkConfig(data: unknown): { config: Config } | { problems: Problem[] } {
  const result = config.safeParse(data);
  return result.success ? { config: result.data } : { problems: problemsOf(result.error) };
}

export interface ConfigEdits {
  /** Keys to write, or without a value to remove. A `${NAME}` in a value is a reference. */
  set?: readonly { key: readonly string[]; value?: Json }[];
  /** Variables to write to `.env`, or without a value to remove. */
  env?: Readonly<Record<string, string | undefined>>;
}

/** Each key is dotted, such as `providers.local`. */
export interface Applied {
  changed: string[];
  /** These differ from what the process started with, and keep their old values until the next start. */
  needRestart: string[];
}

/** A part of Errand that holds something made from the config. */
export interface Follower {
  /** Throws to refuse a change. While it runs, the config reads as if the change were made. */
  check?(): void;
  /** Catches up with the config, and must not throw. With `retry`, it also starts again whatever has failed. */
  apply(how: { retry: boolean }): void | Promise<void>;
}

export interface ConfigFile {
  /** The file need not exist yet. */
  readonly path: string;
  /** The folder that holds `agents/`, `skills/`, `personas/` and `workflows/`. */
  readonly dir: string;
  /** Replaced at each change, so read it when it is needed, or `follow` it. */
  readonly values: Config;
  /**
   * The settings in the file itself, if `setSetting` writes to the database. They apply again once a key is removed.
   */
  readonly settingsBeneath?: Config['settings'];
  /** Every key, token and password that the config holds or refers to. */
  readonly secrets: readonly string[];
  /** Adds secrets that were learnt elsewhere, in place of those that `source` gave before. */
  setSecrets(source: string, secrets: readonly string[]): void;
  /** An error that names file, line and key, such as `['settings', 'subtask.enabled']`, however it was nested. */
  errorAt(key: readonly (string | number)[], problem: string): UserError;
  /** Resolves a path like those in the config, expanding `~` and making a relative one absolute. */
  resolvePath(path: string): string;
  /** Whether the file itself holds this key, as opposed to a default or the environment. */
  has(key: readonly string[]): boolean;
  addOwner(personId: string): Promise<void>;
  /** Writes one global setting, or removes it. */
  setSetting(key: string, value: Json | undefined): Promise<void>;
  /** Checks the edits as a whole, writes both files and applies them. If it throws, nothing has changed. */
  save(edits: ConfigEdits): Promise<Applied>;
  /** What `save` would make the values, or else its error. Nothing is written. */
  preview(edits: ConfigEdits): Promise<Config>;
  /** Reads both files again and applies them. If it throws, nothing has changed. */
  reload(how?: { retry?: boolean }): Promise<Applied>;
  /** Gives the function that ends the following. */
  follow(follower: Follower): () => void;
  /** Reports each saved edit until the signal aborts. From now on, the keys that need a restart keep their values. */
  watch(edited: () => Promise<void>, signal: AbortSignal): Promise<void>;
}
