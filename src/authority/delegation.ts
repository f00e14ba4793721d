// The usual answers to "who may start subtasks?", as the config spells them.

import type { Config } from '../config/config.ts';
import type { Edit } from '../config/platform-setups.ts';
import { matchesGlob } from '../util/glob.ts';
import { escalate } from './settings.ts';

export const delegations = {
  owner: { label: 'Only the owner', hint: 'she confirms each subtask' },
  members: { label: "Any member, with the owner's approval", hint: 'they can ask her for other risky tools too' },
  trusted: { label: 'Trusted people, by themselves', hint: '/level makes someone trusted' },
  custom: { label: "As the config's own rules say", hint: 'leaves them alone' },
};
type Delegation = keyof typeof delegations;

/** Whoever may start a subtask must be able to follow it. */
const tools = ['create_subtask', 'send_to_subtask', 'check_subtask', 'wait_subtasks'].map((name) => `tool:${name}`);
const unconfirmed = { level: 1, confirm: false };

export function delegationOf({ authority, settings }: Config): Delegation {
  const escalation = escalate.type.parse(settings[escalate.key]) ?? escalate.default;
  const threshold = authority.thresholds['tool:create_subtask'];
  const isTrusted = threshold?.level === unconfirmed.level && threshold.confirm === unconfirmed.confirm;
  if (isTrusted && escalation === 'off') return 'trusted';
  const hasOwnRule = Object.keys(authority.thresholds).some((glob) => matchesGlob('tool:create_subtask', [glob]));
  if (hasOwnRule || escalation === 'trusted') return 'custom';
  return escalation === 'everyone' ? 'members' : 'owner';
}

/** They are saved together, since a part of them would be none of the choices. */
export function delegationEdits(config: Config, wanted: Delegation): Edit[] {
  if (wanted === 'custom' || wanted === delegationOf(config)) return [];
  const threshold = wanted === 'trusted' ? unconfirmed : undefined;
  return [
    { key: ['settings', escalate.key], value: wanted === 'members' ? 'everyone' : undefined },
    ...tools.map((tool) => ({ key: ['authority', 'thresholds', tool], value: threshold })),
  ];
}
