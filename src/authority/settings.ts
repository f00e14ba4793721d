import type { Setting } from '../config/settings/setting.ts';
import { choice, number, toggle } from '../config/settings/value-types.ts';
import { UserError } from '../util/errors.ts';
import type { Escalation } from './decide.ts';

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
  help: {
    en: "ask: cards as usual; plan: read-only tools; auto: no confirmations in an owner's own DM",
    zh: 'ask：照常审批；plan：只用只读工具；auto：主人私聊中免确认',
  },
  check(value, { target, layer }) {
    if (value === 'auto' && target?.address.type === 'group' && layer !== 'global' && layer !== 'platform') {
      throw new UserError({
        en: "auto exists only in the owner's DMs, the terminal and the console. Here the mode can be ask or plan.",
        zh: 'auto 只能用于主人的私聊、终端和控制台。这里可以设为 ask 或 plan。',
      });
    }
  },
};

export const escalate: Setting<Escalation> = {
  key: 'approvals.escalate',
  type: choice('off', 'trusted', 'everyone'),
  default: 'off',
  appliesTo: 'chats',
  help: { en: 'Whose refused calls go to the owner for approval instead', zh: '哪些人被拒绝的调用改为请主人审批' },
};

export const cardTimeoutMinutes: Setting<number> = {
  key: 'approvals.timeoutMinutes',
  type: number({ min: 0.01, max: 43_200 }),
  default: 60,
  appliesTo: 'chats',
  help: { en: 'Minutes until an unanswered card expires', zh: '卡片无人回应多少分钟后过期' },
  leavesOut: { en: 'Cards that are already open keep their deadline.', zh: '已发出的卡片仍按原来的期限过期。' },
};

export const unattendedSession: Setting<boolean> = {
  key: 'unattended',
  type: toggle,
  default: false,
  appliesTo: 'all',
  help: { en: 'Raise no cards or questions: fail instead', zh: '不发卡片和提问，需要时直接失败' },
};
