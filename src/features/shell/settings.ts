import type { Setting } from '../../config/settings/setting.ts';
import { number, toggle } from '../../config/settings/value-types.ts';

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
  help: { en: 'How many commands and monitors may run at once', zh: '可同时运行的命令和监视器数量' },
  leavesOut: unaffectedJobs,
};

export const endsWithTurn: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.backgroundEndsWithTurn',
  help: { en: 'Stop background jobs when a turn ends', zh: '每轮结束时停止后台作业' },
};

export const network: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.network',
  help: {
    en: 'Give sandboxed commands and monitors the whole network, not only granted hosts',
    zh: '让沙箱中的命令和监视器使用整个网络，而不限于已授权的主机',
  },
  leavesOut: unaffectedJobs,
};

export const privateAddresses: Setting<boolean> = {
  ...offByDefault,
  key: 'shell.privateAddresses',
  help: {
    en: 'Let commands and monitors reach granted hosts at private and local addresses',
    zh: '允许命令和监视器连接位于内网和本机地址的已授权主机',
  },
  leavesOut: unaffectedJobs,
};
