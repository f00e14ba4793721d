import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { noteAskers } from '../../gateway/outbound/askers.ts';
import { changeSettingTool } from './change-setting.ts';
import { postMessage } from './post-message.ts';
import { reactTool } from './react.ts';
import { readHelp } from './read-help.ts';

/** What a model can do in a chat besides replying. */
export function conversationFeature(core: Core): Feature {
  return {
    name: 'conversation',
    tools: [readHelp(core), changeSettingTool(core), reactTool, postMessage(core)],
    turnEnded: (scope, turn) => (scope.session.parentId ? undefined : noteAskers(core.store, scope, turn)),
  };
}
