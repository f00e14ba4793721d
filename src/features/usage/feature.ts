import { ownerRank } from '../../authority/decide.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { dayMs } from '../../util/time.ts';
import { carryOnHandler, declineOverBudget, parkOverBudget } from './budget.ts';
import { usageCommand } from './command.ts';
import { commandsPerMinute, FloodGuard, turnsPerMinute } from './flood.ts';
import { dayOf, recordUnfinished, recordUsage } from './ledger.ts';
import { costPerDay, costPerMonth, tokensPerDay } from './limits.ts';
import { costsChangedHandler, forgetNoticesBefore, watchCosts } from './notices.ts';
import { usageSchema } from './tables.ts';

export function usageFeature(core: Core): Feature {
  const floods = new FloodGuard();
  let stopRecording: (() => Promise<void>) | undefined;
  return {
    name: 'usage',
    schema: usageSchema,
    settings: [turnsPerMinute, commandsPerMinute, tokensPerDay, costPerDay, costPerMonth],
    commands: [usageCommand(core)],
    handlers: [carryOnHandler(core), costsChangedHandler(core)],
    start() {
      stopRecording = recordUnfinished(core);
    },
    stop: () => stopRecording?.(),
    throttle: (act) => floods.throttle(act),
    decline: (incoming) => (incoming.rank === ownerRank ? undefined : declineOverBudget(core, incoming)),
    beforeModel: (scope) => parkOverBudget(core, scope),
    replied: async (scope, reply) => [
      ...(await recordUsage(core, scope, scope.state.turn?.actor, reply)),
      ...(await watchCosts(core, scope)),
    ],
    tidy: (now) => [forgetNoticesBefore(dayOf(now - 2 * dayMs, core.settings.global))],
  };
}
