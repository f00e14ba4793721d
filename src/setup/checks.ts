// Every check that the config calls for, as `errand doctor` and the console run them.
import { delegationOf, delegations } from '../authority/delegation.ts';
import { idleRules } from '../authority/rules.ts';
import { adapterNames } from '../config/adapters.ts';
import type { Config, ConfigFile } from '../config/config.ts';
import { errand } from '../config/location.ts';
import { ownerlessPlatforms } from '../config/platform-setups.ts';
import type { Core } from '../core.ts';
import { checkPlugins } from '../features/plugins/load.ts';
import { ownersSkills } from '../features/skills/feature.ts';
import { fallbackModels, model, timezone } from '../session/settings.ts';
import { ownersAgents } from '../subtask/agents/catalogue.ts';
import { localTime } from '../util/time.ts';
import { type Check, type Finding, failure, findingsOf, ok, warning } from './finding.ts';
import { checkConfigFiles, checkDataFolder, checkGit } from './machine.ts';
import { checkProxies } from './proxies.ts';
import { checkSandbox } from './sandbox.ts';
import { tryAdapter, tryMcpServer, tryModel, trySearch } from './services.ts';

type Checks = [subject: string, check: Check | undefined][];

function modelChecks({ settings: { global }, config }: Core): Checks {
  const { providers, modelAliases, settings } = config.values;
  const main = global.get(model);
  const none = `No model is connected, so only the demo answers. Run "${errand} setup", or set settings.model.`;
  const named = (key: string): string => modelAliases[String(settings[key])] ?? String(settings[key] ?? '');
  const working = [main, ...global.get(fallbackModels), named('subtask.model')];
  const all = new Set([...working, named('vision.model')].filter((name) => name.includes('/')));
  return [
    ['model', main ? undefined : () => [failure(none)]],
    ...[...all].map((name): Checks[number] => ['model', () => tryModel(providers, name, working.includes(name))]),
  ];
}

/** On PostgreSQL a claimed owner is in the database, so the file alone cannot tell. */
function checkOwners(config: Config): Finding[] {
  const { owners, database } = config;
  const ownerless = database ? [] : ownerlessPlatforms(config);
  return [
    ...(owners.length > 0 ? [ok(owners.join(', '))] : []),
    ...ownerless.map((name) =>
      warning(`${name} has none yet. "${errand} start" prints a /claim code to send in a DM.`),
    ),
  ];
}

function platformChecks({ values, dir }: ConfigFile): Checks {
  const adapters = adapterNames.flatMap((name): Checks => {
    const section = values.adapters[name];
    return section ? [[name, () => tryAdapter(name, section, dir)]] : [];
  });
  const none = `None is connected, so the bot is only in the terminal and the console. "${errand} setup" adds one.`;
  return [
    ['platforms', adapters.length > 0 ? undefined : () => [warning(none)]],
    ...adapters,
    ['owners', () => checkOwners(values)],
  ];
}

function checkTimeZone({ settings }: Core): Finding[] {
  const zone = settings.global.get(timezone);
  const name = zone || `This machine's, ${Intl.DateTimeFormat().resolvedOptions().timeZone}`;
  return [ok(`${name}, where it is ${localTime(Date.now(), zone)}.`)];
}

/** The bot skips a broken file with a line in its log, which is easy to miss. */
async function checkFiles(core: Core, load: (core: Core) => Promise<{ name: string }[]>): Promise<Finding[]> {
  const skipped: Finding[] = [];
  const loaded = await load({ ...core, log: { ...core.log, warn: (problem) => skipped.push(warning(problem)) } });
  return [...(loaded.length > 0 ? [ok(loaded.map(({ name }) => name).join(', '))] : []), ...skipped];
}

/** These are looked at from outside, which a running bot has no need to do. */
type OutsideChecks = Partial<Record<'database' | 'console', Check>>;

function checksFor(core: Core, outside: OutsideChecks): Checks {
  const { config } = core;
  const { search, mcpServers } = config.values;
  const servers = Object.keys(mcpServers).filter((id) => !mcpServers[id]?.disabled);
  return [
    ['config', () => [...checkConfigFiles(config), ...idleRules(core).map(warning)]],
    ['data', () => checkDataFolder(config)],
    ['database', outside.database],
    ['proxy', checkProxies],
    ...modelChecks(core),
    ...platformChecks(config),
    ['time zone', () => checkTimeZone(core)],
    ['search', () => (search ? trySearch(search) : [ok(`Off. "${errand} setup" turns it on.`)])],
    ['delegation', () => [ok(`${delegations[delegationOf(config.values)].label}.`)]],
    ['sandbox', () => checkSandbox(config)],
    ['git', checkGit],
    ...servers.map((id): Checks[number] => ['mcp', () => tryMcpServer(config, id)]),
    ['agents', () => checkFiles(core, ownersAgents)],
    ['skills', () => checkFiles(core, ownersSkills)],
    ['plugins', () => checkPlugins(core).map(({ plugin, problem }) => (problem ? failure(problem) : ok(plugin)))],
    ['console', outside.console],
  ];
}

/** The checks run side by side, and their findings come in order. */
export async function* runChecks(
  core: Core,
  outside: OutsideChecks = {},
): AsyncGenerator<Finding & { subject: string }> {
  const running = checksFor(core, outside).map(([subject, check]) => ({
    subject,
    findings: check ? findingsOf(check) : [],
  }));
  for (const { subject, findings } of running) {
    for (const { verdict, text } of await findings) yield { subject, verdict, text: core.mask(text) };
  }
}
