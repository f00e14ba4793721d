// A sandbox's only way out: an HTTP proxy on a Unix socket, which serves one command and asks about each connection.
import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http';
import type { LookupFunction } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { openRequest } from '../../util/http.ts';
import { openConnection } from '../../util/tunnel.ts';

export interface Doorkeeper {
  /** Throws a `UserError` to refuse. It may give a `lookup` that the connection must use. */
  admit(url: URL): Promise<LookupFunction | undefined>;
  /** A connection that was admitted could not be made. */
  failed(url: URL, error: unknown): void;
}

const mostConnections = 256;
const hopByHop = /^(connection|keep-alive|upgrade|te|trailer|proxy-.*)$/;

const endToEnd = (headers: IncomingHttpHeaders): IncomingHttpHeaders =>
  Object.fromEntries(Object.entries(headers).filter(([name]) => !hopByHop.test(name)));

/** The host may end up on a card and in a grant, so it holds nothing that a pattern would read as a wildcard. */
function readTarget(address: string): URL {
  const url = URL.parse(address);
  if (!url || !/^https?:$/.test(url.protocol) || !/^[\w.:[\]-]{1,260}$/.test(url.host))
    throw new UserError('This proxy takes HTTP requests and tunnels to one named host.');
  return url;
}

const refusalOf = (error: unknown): { status: number; text: string } => ({
  status: error instanceof UserError ? 403 : 502,
  text: `Errand's sandbox: ${messageOf(error) || errorCode(error)}\n`,
});

/** Resolves to the function that closes it and all its connections. */
export async function serveProxy(path: string, keeper: Doorkeeper): Promise<() => void> {
  async function reach<T>(address: string, connect: (url: URL, lookup?: LookupFunction) => Promise<T>): Promise<T> {
    const url = readTarget(address);
    const lookup = await keeper.admit(url);
    return connect(url, lookup).catch((error) => {
      keeper.failed(url, error);
      throw error;
    });
  }

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const answer = await reach(request.url ?? '', async (url, lookup) => {
      if (request.socket.destroyed) return undefined;
      const headers = { ...endToEnd(request.headers), host: url.host };
      const outgoing = openRequest(url, { method: request.method, headers, lookup });
      response.once('close', () => outgoing.destroy());
      request.pipe(outgoing.on('error', () => {}));
      return (await once(outgoing, 'response'))[0] as IncomingMessage;
    });
    if (answer) pipeline(answer, response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers)), () => {});
  }

  async function tunnel({ url: target = '' }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const address = `${target.endsWith(':443') ? 'https' : 'http'}://${target}`;
    const upstream = await reach(address, async (url, lookup) =>
      client.destroyed ? undefined : openConnection(url, lookup),
    );
    if (!upstream || client.destroyed) return void upstream?.destroy();
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    upstream.write(head);
    pipeline(client, upstream, client, () => {});
  }

  const clients = new Set<Duplex>();
  // A request may wait for a card, and an upload may be slow.
  const server = createServer({ requestTimeout: 0 });
  server.maxConnections = mostConnections;
  server.on('connection', (client) => {
    clients.add(client);
    client.on('error', () => {}).once('close', () => clients.delete(client));
  });
  server.on('request', (request, response) =>
    forward(request, response).catch((error) => {
      const { status, text } = refusalOf(error);
      response.writeHead(status).end(text);
    }),
  );
  server.on('connect', (request, client, head) =>
    tunnel(request, client, head).catch((error) => {
      const { status, text } = refusalOf(error);
      client.end(`HTTP/1.1 ${status} Not Connected\r\nConnection: close\r\n\r\n${text}`);
    }),
  );
  await once(server.listen(path), 'listening');
  return () => {
    server.close();
    for (const client of clients) client.destroy();
  };
}
