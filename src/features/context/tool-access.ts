// Which tools a session is shown. Hiding one only saves tokens and futile calls, since the gate still judges every call.

import { lowestUnrefused, type Requirement } from '../../authority/decide.ts';
import { essentialTools } from '../../authority/essential-tools.ts';
import { permissionOf } from '../../authority/judgement.ts';
import { escalate } from '../../authority/settings.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { list } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { variable } from '../../session/history.ts';
import type { SessionHooks } from '../../session/hooks.ts';
import type { Input } from '../../session/inbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Tool } from '../../session/tool.ts';
import { matchesGlob } from '../../util/glob.ts';

export const enabledTools: Setting<readonly string[]> = {
  key: 'tools',
  type: list,
  default: ['*'],
  appliesTo: 'all',
  help: {
    en: 'The tools that the model has, as globs; !name takes one away',
    zh: '模型可用的工具，可用通配符；!名称 表示排除',
  },
};

/**
 * The rank for which tools are listed. In a DM it is the person's at their last message. A group shares one list, so
 * that its requests share a cached prefix: there it is the highest that has started a turn, and it never falls.
 */
const listedRank = variable<number>('context.rank');

/** A glob that begins with `!` takes tools away. A list of only those starts from all tools. */
export function isEnabled(name: string, globs: readonly string[]): boolean {
  if (essentialTools.includes(name) || (globs.length === 1 && globs[0] === '*')) return true;
  const removed = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const added = globs.filter((glob) => !glob.startsWith('!'));
  return (added.length > 0 ? matchesGlob(name, added) : removed.length > 0) && !matchesGlob(name, removed);
}

export function toolAccess(core: Core): SessionHooks['toolAccess'] {
  let requirements = new WeakMap<Tool, Requirement>();
  core.config.follow({
    apply() {
      requirements = new WeakMap();
    },
  });

  function requirementOf(tool: Tool): Requirement {
    const requirement = core.authority.requirementOf(permissionOf(tool));
    requirements.set(tool, requirement);
    return requirement;
  }

  function isOutOfReach({ state, settings }: Scope, tool: Tool): boolean {
    const rank = listedRank.get(state);
    if (rank === undefined) return false;
    const requirement = requirements.get(tool) ?? requirementOf(tool);
    return rank < lowestUnrefused(requirement, settings.get(escalate));
  }

  return (scope, tool) => {
    if (!isEnabled(tool.name, scope.settings.get(enabledTools))) return 'withdrawn';
    const lacksPerson = tool.needsPerson && scope.session.parentId;
    return lacksPerson || isOutOfReach(scope, tool) ? 'hidden' : undefined;
  };
}

/** `ranks` has those of everyone who takes part in the inputs. */
export function noteListedRank(
  { session, state }: Scope,
  inputs: readonly Input[],
  ranks: ReadonlyMap<string, number>,
): Effect[] {
  const isGroup = session.address.type === 'group';
  const people = inputs.flatMap(({ source, actor }) => (isGroup || source === 'message' ? (actor?.people ?? []) : []));
  if (people.length === 0) return [];
  const before = listedRank.get(state);
  const rank = Math.max(...people.map(({ id }) => ranks.get(id) ?? 0), ...(isGroup ? [before ?? 0] : []));
  return rank === before ? [] : [listedRank.set(rank)];
}
