import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { onTestFinished } from 'vitest';

/** A web server on loopback that lasts as long as the test. */
export async function startSite(handle: RequestListener) {
  const server = createServer(handle);
  const site = { connections: 0, port: 0, host: '', url: '', server };
  server.on('connection', () => site.connections++);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const { port } = server.address();
  return Object.assign(site, { port, host: `127.0.0.1:${port}`, url: `http://127.0.0.1:${port}` });
}
