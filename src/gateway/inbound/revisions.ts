// An edit or a deletion only corrects what was heard. It is never read as a command or an answer, and opens no turn.

import type { InboundDeletion, InboundEdit } from '../../adapters/adapter.ts';
import type { Core } from '../../core.ts';
import { collect } from '../../session/combine.ts';
import type { Change } from '../../store/store.ts';
import { isWelcome } from './access.ts';
import { contextOf } from './pipeline.ts';
import { throttle } from './throttle.ts';

export async function receiveRevision(core: Core, event: InboundEdit | InboundDeletion): Promise<Change[]> {
  if (event.type === 'inbound:edit') {
    const editor = await contextOf(core, event.address, event.message.sender);
    if (!(await isWelcome(core, editor)) || (await throttle(core, { ...editor, kind: 'overheard', key: event.key })))
      return [];
  }
  return collect(core.features, (feature) => feature.revised?.(event));
}
