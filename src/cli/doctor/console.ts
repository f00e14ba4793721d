// Asks a running bot how it is, or else checks that its console could listen.
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { ConfigFile } from '../../config/config.ts';
import { ConsoleUnreachable, callConsole, findConsole } from '../../console/client.ts';
import { whyNotListening } from '../../console/server.ts';
import type { Overview } from '../../console/shapes.ts';
import { type Finding, failure, ok, warning } from '../../setup/finding.ts';

function findingsFrom({ platforms, failedDeliveries }: Overview): Finding[] {
  const down = platforms.filter(({ state }) => state === 'down');
  const retry = `Messages that could not be delivered: ${failedDeliveries}. The console can send them again.`;
  return [
    ...down.map(({ platform, detail = '' }) => failure(`The running bot has lost ${platform}. ${detail}`)),
    ...(failedDeliveries > 0 ? [warning(retry)] : []),
  ];
}

export async function checkConsole({ values }: ConfigFile): Promise<Finding[]> {
  const { enabled, host, port } = values.console;
  if (!enabled) return [ok('Off, and with it "errand tasks" and "errand cancel".')];
  try {
    const overview = await callConsole<Overview>(values.dataDir, '/overview');
    return [ok(`Errand is running, at ${(await findConsole(values.dataDir))?.url}`), ...findingsFrom(overview)];
  } catch (error) {
    if (!(error instanceof ConsoleUnreachable)) throw error;
  }
  const server = createServer();
  try {
    await once(server.listen(port, host), 'listening');
    server.close();
    return [ok(`Errand is not running. Its console can listen on ${host}:${port}.`)];
  } catch (error) {
    return [failure(`It cannot listen: ${whyNotListening(error, host, port)}`)];
  }
}
