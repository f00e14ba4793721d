import { isLocal } from '../chat.ts';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { dayMs, hourMs } from '../util/time.ts';
import { clientCallHandlers, forgetResultsBefore, resultsTable, stopOrphanedCalls } from './client-calls.ts';
import { deletionDue } from './deletion-mail.ts';
import { forgetRequestsBefore, requestsTable } from './idempotency.ts';
import { mcpKind } from './places.ts';
import { forgetLinesAt, forgetLinesBefore, linesTable, Windows } from './windows.ts';

const keepLinesMs = 30 * dayMs;
const keepRequestsMs = 3 * dayMs;

export function consoleFeature(core: Core): Feature {
  const windows = core.config.values.console.enabled && !core.worker ? new Windows(core) : undefined;
  let stopServer: (() => void) | undefined;
  return {
    name: 'console',
    schema: [linesTable, requestsTable, resultsTable],
    handlers: [
      ...clientCallHandlers,
      deletionDue.handledBy(
        async ({ session }) => (await (await import('./delete-chat.ts')).deleteChat(core, session)).changes,
      ),
    ],
    adapters: windows?.adapters,
    async start() {
      await stopOrphanedCalls(core);
      if (windows) stopServer = await (await import('./server.ts')).startServer(core, windows);
    },
    stop: () => stopServer?.(),
    // The clients take the place of that session's model, so a turn that any mail opens there ends at once.
    beforeModel: ({ session }) =>
      session.kind === mcpKind ? [{ type: 'ending', ending: { outcome: 'done', text: '' } }] : undefined,
    clearing: ({ session: { address } }) => (isLocal(address.platform) ? forgetLinesAt(address) : undefined),
    deleting: ({ parentId, address }) => (parentId || !isLocal(address.platform) ? undefined : forgetLinesAt(address)),
    tidy: (now) => [
      forgetLinesBefore(now - keepLinesMs),
      forgetRequestsBefore(now - keepRequestsMs),
      forgetResultsBefore(now - hourMs),
    ],
  };
}
