import type { Setting } from '../../config/settings/setting.ts';
import { number, toggle } from '../../config/settings/value-types.ts';
import { shellSettingTexts as texts } from './texts.ts';

const unaffectedJobs = {
  en: 'Commands and monitors that are already running go on as they are.',
  zh: '正在运行的命令和监视器不受影响。',
};

const offByDefault = { type: toggle, default: false, appliesTo: 'all' } as const;

export const maxJobs: Setting<number> = {
  key: 'shell.maxJobs',
  type: number({ min: 1, whole: true }),
  default: 8,
  appliesTo: 'all',
  help: texts.maxJobs,
  leavesOut: unaffectedJobs,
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
  leavesOut: unaffectedJobs,
};

export const privateAddresses: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.privateAddresses',
  help: texts.privateAddresses,
  leavesOut: unaffectedJobs,
};
