// Turns OpenClaw's tool policies into `authority.deny`. Where the two differ, the stricter reading is taken.
import { matchesGlob } from '../../util/glob.ts';
import type { Plan } from './plan.ts';
import { at, type Section, type Source, sectionOf, textsOf } from './source.ts';

/** The names under which a policy can speak of a tool, and Errand's tools that do the same. */
const counterparts: readonly (readonly [names: string, tools: string])[] = [
  ['exec bash group:runtime', 'bash monitor watch'],
  ['read group:fs', 'read_file list_files search_files send_file'],
  ['write group:fs', 'write_file write_skill'],
  ['edit group:fs', 'edit_file'],
  ['web_fetch group:web group:openclaw', 'web_fetch watch'],
  ['web_search group:web group:openclaw', 'web_search'],
  ['memory_search group:memory group:openclaw', 'recall'],
  ['cron automations group:automation group:openclaw', 'cron_create remind watch hook_create'],
  ['sessions_spawn group:sessions group:openclaw', 'create_subtask run_workflow'],
  ['sessions_send group:sessions group:openclaw', 'send_message'],
  ['message group:messaging group:openclaw', 'post_message react'],
  ['image_generate group:media group:openclaw', 'draw'],
];

const profiles: Record<string, string> = {
  full: '*',
  coding: 'group:fs group:runtime group:web group:sessions group:memory cron image_generate bundle-mcp',
  messaging: 'group:messaging group:sessions bundle-mcp',
};

function policiesOf({ config, agent }: Source): Section[] {
  return [config.tools, agent.tools].flatMap((tools) =>
    [tools, at(tools, 'sandbox', 'tools'), ...Object.values(sectionOf(at(tools, 'byProvider')))].map(sectionOf),
  );
}

const patternsOf = (list: unknown): string[] => textsOf(list).map((pattern) => pattern.toLowerCase());

function allows(source: Source, names: readonly string[]): boolean {
  const isIn = (...lists: unknown[]): boolean => names.some((name) => matchesGlob(name, lists.flatMap(patternsOf)));
  return policiesOf(source).every(
    ({ profile = 'full', allow, alsoAllow, deny }) =>
      !isIn(deny) &&
      isIn(profiles[String(profile)]?.split(' '), alsoAllow) &&
      (textsOf(allow).length === 0 || isIn(allow, alsoAllow)),
  );
}

/** A server's tools are not known before it runs, so any pattern that could deny one of them counts. */
export function allowsAllOf(source: Source, server: string): boolean {
  const prefix = `${server
    .toLowerCase()
    .replace(/[^\w-]/g, '-')
    .replace(/^[^a-z]/, 'mcp-$&')}__`;
  const denied = policiesOf(source).flatMap(({ deny }) => patternsOf(deny));
  const mayHit = (pattern: string): boolean =>
    pattern.startsWith(prefix) || (pattern.includes('*') && prefix.startsWith(pattern.split('*')[0] ?? ''));
  return allows(source, ['bundle-mcp', 'group:plugins', prefix]) && !denied.some(mayHit);
}

export async function planRights(source: Source, plan: Plan): Promise<void> {
  const policies = policiesOf(source);
  const isOff: Record<string, boolean> = {
    exec: policies.some(({ exec }) =>
      [at(exec, 'mode'), at(exec, 'security')].some((mode) => mode === 'deny' || mode === 'allowlist'),
    ),
    web_fetch: policies.some(({ web }) => at(web, 'fetch', 'enabled') === false),
    web_search: policies.some(({ web }) => at(web, 'search', 'enabled') === false),
    cron: at(source.config, 'cron', 'enabled') === false,
  };
  const denied = counterparts
    .filter(([names]) => names.split(' ').some((name) => isOff[name]) || !allows(source, names.split(' ')))
    .flatMap(([, tools]) => tools.split(' '));
  if (denied.length === 0) return;
  // This is never left behind, since the rest would then come without its limits.
  const value = [...new Set([...plan.config.values.authority.deny, ...denied.map((name) => `tool:${name}`)])];
  plan.set.push({ key: ['authority', 'deny'], value });
  plan.brings.push(`The tool policy, which denies ${[...new Set(denied)].join(', ')}`);
}
