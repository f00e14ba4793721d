// Which tools a session is shown. Hiding one only saves tokens and futile calls, since the gate still judges every call.

import { decide, type Requirement } from '../../authority/decide.ts';
import { essentialTools } from '../../authority/essential-tools.ts';
import { permissionOf } from '../../authority/judgement.ts';
import { escalate } from '../../authority/settings.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { list } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { variable } from '../../session/history.ts';
import type { SessionHooks } from '../../session/hooks.ts';
import type { Scope } from '../../session/scope.ts';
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

/** The rank that the person in a DM had at their last message. */
const dmRank = variable<number>('context.rank');

/** A glob that begins with `!` takes tools away. A list of only those starts from all tools. */
export function isEnabled(name: string, globs: readonly string[]): boolean {
  if (essentialTools.includes(name) || (globs.length === 1 && globs[0] === '*')) return true;
  const removed = globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1));
  const added = globs.filter((glob) => !glob.startsWith('!'));
  return (added.length > 0 ? matchesGlob(name, added) : removed.length > 0) && !matchesGlob(name, removed);
}

export function toolAccessHooks(core: Core): Required<Pick<SessionHooks, 'taking' | 'toolAccess'>> {
  const requirements = new WeakMap<Tool, Requirement>();

  function isOutOfReach({ state, settings }: Scope, tool: Tool): boolean {
    const rank = dmRank.get(state);
    if (rank === undefined) return false;
    const requirement = requirements.get(tool) ?? core.authority.requirementOf(permissionOf(tool));
    requirements.set(tool, requirement);
    const situation = { requirement, participants: [rank], escalate: settings.get(escalate) };
    return decide(situation).verdict === 'refuse';
  }

  return {
    async taking({ session, state }, inputs) {
      const person = inputs.find(({ source }) => source === 'message')?.actor?.people[0];
      if (!person || session.parentId || session.address.type !== 'dm') return undefined;
      const rank = await core.authority.rankOf(person, session.address);
      return rank === dmRank.get(state) ? undefined : [dmRank.set(rank)];
    },
    toolAccess(scope, tool) {
      if (!isEnabled(tool.name, scope.settings.get(enabledTools))) return 'withdrawn';
      const lacksPerson = tool.needsPerson && scope.session.parentId;
      return lacksPerson || isOutOfReach(scope, tool) ? 'hidden' : undefined;
    },
  };
}
