// Loads the plugins that the config names. One that cannot be loaded is left out, and stops nothing else.
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { isAbsolute } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ConfigFile } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { within } from '../../util/clock.ts';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { contain } from './contain.ts';
import { givingWay } from './give-way.ts';
import { kit } from './kit.ts';
import { checkFeature } from './shape.ts';

const loadSeconds = 30;

interface PluginCheck {
  /** Its path or package name. */
  plugin: string;
  /** Cause and cure, if it was left out. */
  problem?: string;
}

const checks = new WeakMap<readonly Feature[], PluginCheck[]>();

/** How each plugin of an assembled core fared. */
export function checkPlugins({ features }: Core): PluginCheck[] {
  return checks.get(features) ?? [];
}

function locate(config: ConfigFile, plugin: string): string {
  try {
    return createRequire(config.path).resolve(plugin);
  } catch (error) {
    if (errorCode(error) !== 'MODULE_NOT_FOUND') throw error;
    if (isAbsolute(plugin))
      throw new UserError(
        existsSync(plugin) ? 'that folder has no index.js.' : 'there is no such file. Check its path.',
      );
    // Given a path such as `plugins/dice.js`, npm would fetch a stranger's package or GitHub repository.
    if (/^[^@].*\/|\.[cm]?[jt]s$/.test(plugin)) throw new UserError('it is no installed package. Start a path with ./');
    throw new UserError(`it is not installed. Run "npm install ${plugin}" in ${config.dir}, or start a path with ./`);
  }
}

async function build(core: Core, url: string): Promise<unknown> {
  const { default: exported } = await import(url);
  // CommonJS that was compiled from a module has its default one level down.
  const plugin = exported?.default ?? exported;
  if (typeof plugin !== 'function')
    throw new UserError('its default export must be a function that returns a feature.');
  return plugin({ ...kit, core });
}

function explain(error: unknown, url: string | undefined): string {
  const message = oneLine(messageOf(error), 400);
  if (error instanceof UserError || !(error instanceof Error) || !url) return message;
  if (error instanceof SyntaxError) return `${message}. "node --check" on the file shows where.`;
  const line = /^:(\d+)/.exec(error.stack?.split(url)[1] ?? '')?.[1];
  return line ? `line ${line}: ${message}` : message;
}

/** The built-in features, and after them the plugins. */
export async function withPlugins(core: Core, builtIn: readonly Feature[]): Promise<Feature[]> {
  const { config, clock, log } = core;
  const limit = { clock, ms: loadSeconds * 1000, late: () => new UserError(`it took over ${loadSeconds} s to load.`) };
  const loaded: Feature[] = [];
  const results: PluginCheck[] = [];
  for (const plugin of new Set(config.values.plugins)) {
    let url: string | undefined;
    try {
      const { href } = pathToFileURL(locate(config, plugin));
      url = href;
      const feature = checkFeature(await within(limit, () => build(core, href)), [...builtIn, ...loaded]);
      loaded.push(contain(core, feature));
      results.push({ plugin });
    } catch (error) {
      const problem = `The plugin ${plugin} was left out: ${explain(error, url)}`;
      log.error(problem);
      results.push({ plugin, problem });
    }
  }
  checks.set(core.features, results);
  return [...builtIn.map((feature) => givingWay(core, feature, loaded)), ...loaded];
}
