// Finds the plugins that the config names, and runs them in an embedded Koishi.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Koishi from 'koishi';
import { messageOf, UserError } from '../../util/errors.ts';
import { connectionOptions } from '../../util/http.ts';
import type { Log } from '../../util/log.ts';
import { minuteMs } from '../../util/time.ts';

// Koishi's ESM entry crashes on import, and its plugins must share the CommonJS copy anyway.
const ownRequire = createRequire(import.meta.url);
const { Bot, Context, h, Logger, Universal } = ownRequire('koishi') as typeof Koishi;

export { h, Universal };

// Koishi's logger is global and would print to the terminal, where secrets are not masked. It writes to the log of the
// newest running adapter instead. Its warnings mostly repeat what health reports, so they count as debug lines.
const logs: Log[] = [];
Logger.targets = [
  {
    record: ({ type, name, content }) =>
      logs.at(-1)?.[type === 'error' ? 'warn' : 'debug'](`Koishi ${name}: ${content}`),
  },
];

/** Passes Koishi's log lines to `log` until the returned function is called. */
export function logTo(log: Log): () => void {
  logs.push(log);
  return () => void logs.splice(logs.indexOf(log), 1);
}

export interface LoadedPlugin {
  /** Its key in the config. */
  name: string;
  exports: { default?: unknown };
  options: Record<string, unknown>;
}

export interface Embedded {
  context: Koishi.Context;
  stop(): Promise<void>;
}

/** As in Koishi's own config, `adapter-lark` is short for `@koishijs/plugin-adapter-lark` and similar names. */
function packagesFor(key: string): string[] {
  const name = key.replace(/:[\w-]+$/, '');
  if (/^[@./]|^koishi-plugin-/.test(name)) return [name];
  return [`koishi-plugin-${name}`, `@koishijs/plugin-${name}`, `@satorijs/${name}`];
}

function isInstalled(require: NodeJS.Require, packageName: string): boolean {
  try {
    return Boolean(require.resolve(packageName));
  } catch {
    return false;
  }
}

export function loadPlugin(name: string, options: Record<string, unknown>, configDir: string): LoadedPlugin {
  const packages = packagesFor(name);
  const besideConfig = createRequire(join(configDir, 'errand.yaml'));
  const found = (name.startsWith('.') ? [besideConfig] : [ownRequire, besideConfig])
    .flatMap((require) => packages.map((packageName) => ({ require, packageName })))
    .find(({ require, packageName }) => isInstalled(require, packageName));
  if (!found) {
    throw new UserError(
      `The Koishi plugin ${name} is not installed (looked for ${packages.join(', ')}). Check its name under adapters.koishi.plugins, or run npm install with its package in ${configDir}, and send /reload.`,
    );
  }
  try {
    return { name, options, exports: found.require(found.packageName) };
  } catch (cause) {
    const [reason] = messageOf(cause).split('\n');
    throw new UserError(`The Koishi plugin ${name} cannot be loaded: ${reason}. Reinstall it and restart Errand.`, {
      cause,
    });
  }
}

/**
 * Koishi hands a bot out in a proxy that tracks which plugin uses it, and wraps each of its sessions likewise. Reading
 * a message through those costs a fifth of a turn, and Errand needs none of the tracking.
 */
export function untracked<Value extends object>(value: Value): Value {
  return (value as Record<symbol, Value>)[Symbol.for('cordis.original')] ?? value;
}

export function isAdapter({ name, exports }: LoadedPlugin): boolean {
  return name.includes('adapter-') || Object.prototype.isPrototypeOf.call(Bot, exports.default ?? exports);
}

const requestDeadlineMs = minuteMs;

export function apply(context: Koishi.Context, { exports, options }: LoadedPlugin): Koishi.ForkScope {
  return context.plugin((exports.default ?? exports) as Koishi.Plugin.Function, options);
}

function refusal({ name }: LoadedPlugin, error: unknown): string {
  return `The Koishi plugin ${name} did not start: ${messageOf(error)}. Correct adapters.koishi.plugins.${name}.`;
}

/** Checks the options by the plugin's own schema, without running the plugin. */
export function checkOptions(plugin: LoadedPlugin): void {
  try {
    ((plugin.exports.default ?? plugin.exports) as { Config?(options: object): unknown }).Config?.(plugin.options);
  } catch (error) {
    // The schema's message may go on to quote every option, secrets included.
    throw new UserError(refusal(plugin, messageOf(error).replace(/ but got .*/s, '')));
  }
}

/** Without `start`, no bot connects and a plugin that fails gives a `UserError`. With it, the cause may be a busy port. */
export async function embed(plugins: readonly LoadedPlugin[], { start = false } = {}): Promise<Embedded> {
  const context = new Context();
  // Koishi takes options for its WebSockets. Its other requests always use the global `fetch`.
  context.on('http/websocket-init', (url, options) => void Object.assign(options, connectionOptions(url)));
  // Plugins such as Matrix's were written for a Koishi in which every bot had a user from the start.
  context.on('bot-added', (bot) => {
    bot.user ??= { id: '' };
  });
  const http = { name: 'http', exports: ownRequire('@koishijs/plugin-http'), options: { timeout: requestDeadlineMs } };
  const forks = [http, ...plugins].map((plugin) => ({ plugin, fork: apply(context, plugin) }));
  await (start ? context.start() : context.lifecycle.flush());

  async function stop(): Promise<void> {
    // A bot's own shutdown uses the services that were loaded before it.
    for (const { fork } of forks.toReversed()) fork.dispose();
    await context.stop();
  }

  const failed = forks.find(({ fork }) => fork.error ?? fork.runtime.error);
  if (!failed) return { context, stop };
  const reason = refusal(failed.plugin, failed.fork.error ?? failed.fork.runtime.error);
  await stop();
  throw start ? new Error(reason) : new UserError(reason);
}
