import { isLocal } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { dayMs } from '../util/time.ts';
import { forgetLinesAt, forgetLinesBefore, linesTable } from './lines.ts';
import { mcpKind } from './places.ts';
import { forgetRequestsBefore, requestsTable } from './requests.ts';
import { Windows } from './windows.ts';

const keepLinesMs = 30 * dayMs;
const keepRequestsMs = 3 * dayMs;

export function consoleFeature(core: Core): Feature {
  const windows = core.config.values.console.enabled && !core.worker ? new Windows(core) : undefined;
  let stopServer: (() => void) | undefined;
  return {
    name: 'console',
    schema: [linesTable, requestsTable],
    adapters: windows?.adapters,
    async start() {
      if (windows) stopServer = await (await import('./server.ts')).startServer(core, windows);
    },
    stop: () => stopServer?.(),
    // The client is that session's model, so a note from a child is kept there and answered by nobody.
    beforeModel: ({ session }) =>
      session.kind === mcpKind ? [{ type: 'ending', ending: { outcome: 'done', text: '' } }] : undefined,
    clearing: ({ session: { address } }) => (isLocal(address.platform) ? forgetLinesAt(address) : undefined),
    deleting: ({ parentId, address }) => (parentId || !isLocal(address.platform) ? undefined : forgetLinesAt(address)),
    tidy: (now) => [forgetLinesBefore(now - keepLinesMs), forgetRequestsBefore(now - keepRequestsMs)],
  };
}
