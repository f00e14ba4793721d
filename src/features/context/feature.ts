import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { together } from '../../session/actor.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { CompactionNeed } from '../../session/state.ts';
import { compactAfterTurn, conversationCommands, conversationHandlers } from './commands.ts';
import { shorten } from './compaction.ts';
import { healRefusal, unexplained } from './filter.ts';
import { fold, foldIfDue, noteReply, windowTokens } from './fold.ts';
import { breakLoop, noteRepeat } from './loops.ts';
import { notePersonaOrigin, persona, personaSection } from './persona.ts';
import { notePlace, placeSection } from './place.ts';
import { enabledTools, noteListedRank, toolAccess } from './tool-access.ts';
import { moreTools } from './tool-groups.ts';

/** What a request holds: which tools, which persona, and how much of the history. */
export function contextFeature(core: Core): Feature {
  const personaOf = personaSection(core);
  return {
    name: 'context',
    settings: [persona, enabledTools, windowTokens],
    commands: conversationCommands(core),
    handlers: conversationHandlers(core),
    tools: [moreTools(core)],
    prompt: (scope) => [placeSection(scope), personaOf(scope)].filter(Boolean).join('\n\n') || undefined,
    toolAccess: toolAccess(core),
    async taking(scope, inputs) {
      if (scope.session.parentId) return undefined;
      const ranks = new Map<string, number>();
      for (const person of together(inputs.flatMap(({ actor }) => actor ?? [])).people)
        ranks.set(person.id, await core.authority.rankOf(person, scope.session.address));
      return [
        ...noteListedRank(scope, inputs, ranks),
        ...(await foldIfDue(core, scope, inputs)),
        ...(await notePlace(core, scope, inputs, ranks)),
      ];
    },
    turnEnded: compactAfterTurn,
    beforeModel: (scope) => [...notePersonaOrigin(scope), ...(breakLoop(scope) ?? [])],
    replied: (scope, reply) => [
      ...noteReply(scope),
      ...(noteRepeat(scope, reply) ?? []),
      ...(unexplained.get(scope.state) ? [unexplained.set(undefined)] : []),
    ],
  };
}

/** The work of the kernel's `compact` step. */
export async function compactHistory(core: Core, scope: Scope, need: CompactionNeed): Promise<Effect[]> {
  if (need.cause === 'paused') return (await fold(core, scope, 'beyond the window')).effects;
  return need.cause === 'filtered' ? healRefusal(core, scope, need) : shorten(core, scope, need.cause);
}
