// Finds the plugins that the config names, and runs them in an embedded Koishi.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import type * as Koishi from 'koishi';
import { messageOf, UserError } from '../../util/errors.ts';
import { connectionOptions } from '../../util/http.ts';
import type { Log } from '../../util/log.ts';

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

interface Embedded {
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
      `The Koishi plugin ${name} is not installed (looked for ${packages.join(', ')}). Check its name under adapters.koishi.plugins, or run npm install with its package in ${configDir}, and restart Errand.`,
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

export function isAdapter({ name, exports }: LoadedPlugin): boolean {
  return name.includes('adapter-') || Object.prototype.isPrototypeOf.call(Bot, exports.default ?? exports);
}

/** Nothing connects until `context.start()`. Throws a `UserError` if a plugin refuses its options. */
export async function embed(plugins: readonly LoadedPlugin[]): Promise<Embedded> {
  const context = new Context();
  // Koishi takes options for its WebSockets. Its other requests always use the global `fetch`.
  context.on('http/websocket-init', (url, options) => void Object.assign(options, connectionOptions(url)));
  const http = { name: 'http', exports: ownRequire('@koishijs/plugin-http'), options: {} };
  const forks = [http, ...plugins].map(({ name, exports, options }) => ({
    name,
    fork: context.plugin((exports.default ?? exports) as Koishi.Plugin.Function, options),
  }));
  await context.lifecycle.flush();

  async function stop(): Promise<void> {
    // A bot's own shutdown uses the services that were loaded before it.
    for (const { fork } of forks.toReversed()) fork.dispose();
    await context.stop();
  }

  const failed = forks.find(({ fork }) => fork.error);
  if (!failed) return { context, stop };
  const reason = messageOf(failed.fork.error);
  await stop();
  throw new UserError(
    `The Koishi plugin ${failed.name} did not start: ${reason}. Correct adapters.koishi.plugins.${failed.name} and restart Errand.`,
  );
}
