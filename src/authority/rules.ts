// A rule of the config that matches nothing protects nothing, so the owner hears of it at start.

import { allCommands } from '../feature.ts';
import { allTools } from '../session/toolbox.ts';
import { matchesGlob } from '../util/glob.ts';
import { nearest } from '../util/nearest.ts';
import type { AuthorityServices } from './services.ts';
import { naming } from './setting-changes/change.ts';

function capabilitiesOf(core: AuthorityServices): string[] {
  return [
    ...allTools(core.features).map(({ name }) => `tool:${name}`),
    ...allCommands(core).map(({ name }) => `command:${name}`),
    ...core.settings.declared.map(({ key }) => `setting:${key}`),
    naming.capability,
  ];
}

export function idleRules(core: AuthorityServices): string[] {
  const { authority, mcpServers } = core.config.values;
  const rules = Object.entries({
    thresholds: Object.keys(authority.thresholds),
    'restrictedPolicy.allow': authority.restrictedPolicy.allow,
    deny: authority.deny,
  }).flatMap(([key, globs]) => globs.map((glob) => ({ key, glob })));
  const capabilities = capabilitiesOf(core);
  // A server's tools are not known until it has answered.
  const servers = Object.keys(mcpServers);
  const mayBeServed = (glob: string): boolean =>
    servers.some((server) => glob.startsWith('tool:mcp') || glob.includes(server));

  return rules
    .filter(({ glob }) => !mayBeServed(glob) && !capabilities.some((name) => matchesGlob(name, [glob])))
    .map(({ key, glob }) => {
      const meant = nearest(glob, capabilities);
      const cure = meant ? `Did you mean "${meant}"?` : 'docs/reference.md lists them.';
      return `authority.${key}: "${glob}" matches no tool, command or setting, so it has no effect. ${cure}`;
    });
}
