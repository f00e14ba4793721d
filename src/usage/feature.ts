import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { recordUsage, usageTable } from './ledger.ts';

export function usageFeature(_core: Core): Feature {
  return {
    name: 'usage',
    schema: [usageTable],
    replied: (scope, reply) => recordUsage(scope, scope.state.turn?.actor, reply),
  };
}
