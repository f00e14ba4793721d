import type { Permission } from '../authority/authority.ts';
import type { Schedule } from './records.ts';

/** What it takes to make such a schedule. Whoever runs or edits one causes as much, and so needs as much. */
export function permissionToMake({ kind, source, to, rule, target }: Schedule): Permission {
  if (kind === 'reminder')
    return { capability: 'tool:remind', risk: target && rule.type !== 'once' ? 'sensitive' : 'safe' };
  const capability = {
    job: 'tool:cron_create',
    loop: 'tool:cron_create',
    watch: 'tool:watch',
    hook: 'tool:hook_create',
  }[kind];
  if (to) return { capability, risk: 'owner' };
  return { capability, risk: source && 'url' in source ? 'safe' : 'dangerous' };
}
