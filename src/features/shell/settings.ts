import type { Setting } from '../../config/settings/setting.ts';
import { leftOut } from '../../config/settings/texts.ts';
import { number, toggle } from '../../config/settings/value-types.ts';
import { shellSettingTexts as texts } from './texts.ts';

const offByDefault = { type: toggle, default: false, appliesTo: 'all' } as const;

export const maxJobs: Setting<number> = {
  key: 'shell.maxJobs',
  type: number({ min: 1, whole: true }),
  default: 8,
  appliesTo: 'all',
  help: texts.maxJobs,
  leavesOut: leftOut.jobs,
};

export const endsWithTurn: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.backgroundEndsWithTurn',
  help: texts.endsWithTurn,
};

export const network: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.network',
  help: texts.network,
  leavesOut: leftOut.jobs,
};

export const privateAddresses: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.privateAddresses',
  help: texts.privateAddresses,
  leavesOut: leftOut.jobs,
};
