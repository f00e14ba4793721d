import { ownerRank } from '../../authority/decide.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { dayMs } from '../../util/time.ts';
import {
  budgetNoticesTable,
  carryOnHandler,
  declineOverBudget,
  forgetNoticesBefore,
  parkOverBudget,
  tokensPerDay,
} from './budget.ts';
import { usageCommand } from './command.ts';
import { commandsPerMinute, FloodGuard, turnsPerMinute } from './flood.ts';
import { dayOf, recordUsage, usageTable } from './ledger.ts';

export function usageFeature(core: Core): Feature {
  const floods = new FloodGuard();
  return {
    name: 'usage',
    schema: [[usageTable, budgetNoticesTable].join(';\n')],
    settings: [turnsPerMinute, commandsPerMinute, tokensPerDay],
    commands: [usageCommand(core)],
    handlers: [carryOnHandler(core)],
    throttle: (act) => floods.throttle(act),
    decline: (incoming) => (incoming.rank === ownerRank ? undefined : declineOverBudget(core, incoming)),
    beforeModel: (scope) => parkOverBudget(core, scope),
    replied: (scope, reply) => recordUsage(core, scope, scope.state.turn?.actor, reply),
    tidy: (now) => [forgetNoticesBefore(dayOf(now - 2 * dayMs, core.settings.global))],
  };
}
