import type { Setting } from '../config/settings/setting.ts';
import { leftOut } from '../config/settings/texts.ts';
import { choice, number, toggle } from '../config/settings/value-types.ts';
import { UserError } from '../util/errors.ts';
import type { Escalation } from './decide.ts';
import { authorityTexts, authoritySettingTexts as texts } from './texts.ts';

/** Strictest first. */
const modes = ['plan', 'ask', 'auto'] as const;
export type Mode = (typeof modes)[number];

export function stricter(a: Mode, b: Mode): Mode {
  return modes.indexOf(a) < modes.indexOf(b) ? a : b;
}

export const permissionMode: Setting<Mode> = {
  key: 'permissionMode',
  type: choice(...modes),
  default: 'ask',
  appliesTo: 'all',
  help: texts.permissionMode,
  check(value, { target, layer }) {
    if (value === 'auto' && target?.address.type === 'group' && layer !== 'global' && layer !== 'platform') {
      throw new UserError(authorityTexts.autoOnlyInDm);
    }
  },
};

export const escalate: Setting<Escalation> = {
  key: 'approvals.escalate',
  type: choice('off', 'trusted', 'everyone'),
  default: 'off',
  appliesTo: 'chats',
  help: texts.escalate,
};

export const cardTimeoutMinutes: Setting<number> = {
  key: 'approvals.timeoutMinutes',
  type: number({ min: 0.01, max: 43_200 }),
  default: 60,
  appliesTo: 'chats',
  help: texts.timeoutMinutes,
  leavesOut: leftOut.cards,
};

export const unattendedSession: Setting<boolean> = {
  key: 'unattended',
  type: toggle,
  default: false,
  appliesTo: 'all',
  help: texts.unattended,
};
