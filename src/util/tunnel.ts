// Opens a bare connection to a host, through its proxy if it has one.
import { once } from 'node:events';
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { connect, isIP, type LookupFunction, type Socket } from 'node:net';
import { unescape as decode } from 'node:querystring';
import { targetBehindProxy } from './addresses.ts';
import { errorCode, messageOf } from './errors.ts';
import { hostOf, nameOfProxy, ProxyFailure, portOf, proxyFor } from './proxies.ts';

const timeoutMs = 15_000;

/** The agent libraries hand on a proxy's refusal as if the server had sent it, so this asks by itself. */
async function overHttp(proxy: URL, host: string, port: number): Promise<Socket> {
  const path = `${isIP(host) === 6 ? `[${host}]` : host}:${port}`;
  const login = Buffer.from(`${decode(proxy.username)}:${decode(proxy.password)}`).toString('base64');
  const request = (proxy.protocol === 'https:' ? httpsRequest : httpRequest)(proxy.origin, {
    method: 'CONNECT',
    path,
    agent: false,
    servername: isIP(hostOf(proxy)) ? '' : proxy.hostname,
    headers: { host: path, ...(proxy.username && { 'proxy-authorization': `Basic ${login}` }) },
  });
  const deadline = setTimeout(() => request.destroy(new Error('it did not answer in time')), timeoutMs);
  const answer = await once(request.end(), 'connect').finally(() => clearTimeout(deadline));
  const [{ statusCode, statusMessage }, socket, head] = answer as [IncomingMessage, Socket, Buffer];
  if (statusCode !== 200) {
    socket.destroy();
    throw new Error(`it answered ${statusCode} ${statusMessage}`);
  }
  if (head.length > 0) socket.unshift(head);
  return socket;
}

async function overSocks(proxy: URL, host: string, port: number): Promise<Socket> {
  const { SocksClient } = await import('socks');
  const { socket } = await SocksClient.createConnection({
    command: 'connect',
    destination: { host, port },
    timeout: timeoutMs,
    proxy: {
      type: proxy.protocol.startsWith('socks4') ? 4 : 5,
      host: hostOf(proxy),
      port: socksPort(proxy),
      userId: decode(proxy.username),
      password: decode(proxy.password),
    },
  });
  return socket;
}

export const socksPort = ({ port }: URL): number => Number(port) || 1080;
export const isSocks = ({ protocol }: URL): boolean => protocol.startsWith('socks');

/** The proxy resolves the name, unless `lookup` has to vouch for the address. */
export async function tunnelThrough(proxy: URL, url: URL, lookup?: LookupFunction): Promise<Socket> {
  const host = lookup ? await targetBehindProxy(url, lookup) : hostOf(url);
  try {
    return await (isSocks(proxy) ? overSocks : overHttp)(proxy, host, portOf(url));
  } catch (error) {
    // The error of the SOCKS library holds the password, so it is not kept as the cause.
    const reason = messageOf(error) || errorCode(error);
    throw new ProxyFailure(`the proxy ${nameOfProxy(proxy)} did not connect to ${url.host} (${reason})`);
  }
}

export async function openConnection(url: URL, lookup?: LookupFunction): Promise<Socket> {
  const proxy = proxyFor(url);
  if (proxy) return tunnelThrough(proxy, url, lookup);
  const socket = connect({ host: hostOf(url), port: portOf(url), lookup });
  await once(socket, 'connect');
  return socket;
}
