export { call, freshInputs, puppet } from './puppet.ts';
export { until } from './until.ts';
export { use } from './use.ts';
export { buildProcessWorld, crashAtEveryCommit, noCards, openWorld, type World, type WorldOptions } from './world.ts';
