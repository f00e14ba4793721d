// Names the proxies in use, and tries each. The checks of the services then go through them as the bot does.
import { once } from 'node:events';
import { connect } from 'node:net';
import { errorCode } from '../util/errors.ts';
import { hostOf, nameOfProxy, portOf, proxiesInUse } from '../util/proxies.ts';
import { isSocks, socksPort } from '../util/tunnel.ts';
import { type Finding, failure, ok } from './finding.ts';

async function tryProxy(proxy: URL, serves: string): Promise<Finding> {
  const socket = connect(isSocks(proxy) ? socksPort(proxy) : portOf(proxy), hostOf(proxy));
  try {
    await once(socket, 'connect', { signal: AbortSignal.timeout(10_000) });
    return ok(`${nameOfProxy(proxy)} serves ${serves}.`);
  } catch (error) {
    const cure = 'Start it, or correct "proxy" in the config, or HTTPS_PROXY, HTTP_PROXY or ALL_PROXY.';
    return failure(`${nameOfProxy(proxy)} cannot be reached (${errorCode(error)}). ${cure}`);
  } finally {
    socket.destroy();
  }
}

export async function checkProxies(): Promise<Finding[]> {
  const { http, https, except } = proxiesInUse();
  const direct = `except to ${['this machine', ...except].join(', ')}`;
  if (http && http.href === https?.href) return [await tryProxy(http, `every connection, ${direct}`)];
  const routes = Object.entries({ HTTPS: https, HTTP: http });
  return Promise.all(routes.flatMap(([kind, proxy]) => (proxy ? [tryProxy(proxy, `${kind}, ${direct}`)] : [])));
}
