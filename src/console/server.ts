// The listening socket. Hono and everything else is loaded at the first request, which keeps start-up quick.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { readText, writeText } from '../config/private-file.ts';
import type { Core } from '../core.ts';
import { errorCode, messageOf } from '../util/errors.ts';
import { addressFile, bracketed, findConsole, linkTo, narrowTokens } from './client.ts';
import type { Windows } from './windows.ts';

export function whyNotListening(error: unknown, host: string, port: number): string {
  switch (errorCode(error)) {
    case 'EADDRINUSE':
      return `port ${port} is in use, perhaps by another Errand. Stop that program, or set console.port to a free port.`;
    case 'EADDRNOTAVAIL':
    case 'ENOTFOUND':
      return `${host} is not an address of this machine. Change console.host.`;
    default:
      return `${messageOf(error)}. Check console.host and console.port.`;
  }
}

/** Resolves to the function that stops it. The bot runs on without a console that cannot listen. */
export async function startServer(core: Core, windows: Windows): Promise<() => void> {
  const { dataDir, console: config } = core.config.values;
  const known = await findConsole(dataDir);
  const token = known?.token ?? randomBytes(24).toString('base64url');
  let door: Promise<RequestListener> | undefined;
  const server = createServer((request, response) => {
    door ??= import('./door.ts').then(({ createDoor }) => createDoor(core, windows, token));
    door
      .then((listener) => listener(request, response))
      .catch((error) => {
        core.log.error('The console could not answer a request.', { error });
        response.destroy();
      });
  });
  try {
    await once(server.listen(config.port, config.host), 'listening');
  } catch (error) {
    core.log.warn(`The bot runs without its console: ${whyNotListening(error, config.host, config.port)}`);
    return () => undefined;
  }

  const { address, port } = server.address() as AddressInfo;
  const url = `http://${['0.0.0.0', '::'].includes(address) ? '127.0.0.1' : bracketed(config.host)}:${port}`;
  const { metrics: metricsToken, mcp: mcpToken } = narrowTokens(token);
  const record = `${JSON.stringify({ url, token, metricsToken, mcpToken })}\n`;
  if (record !== (await readText(addressFile(dataDir)).catch(() => undefined))) {
    await writeText(addressFile(dataDir), record).catch((error) =>
      core.log.warn(`The console's link will not survive a restart. ${messageOf(error)}`),
    );
  }
  core.log.info(`The console is at ${linkTo({ url, token })}`);
  return () => server.close().closeAllConnections();
}
