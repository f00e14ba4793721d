// Which proxy, if any, a connection goes through. The choice holds for the whole process.
import type { Agent } from 'node:http';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { UserError } from './errors.ts';

export interface Proxies {
  http?: URL;
  https?: URL;
  /** The entries of `NO_PROXY`. */
  except: readonly string[];
}

type AgentFor = (proxy: URL, url: URL, lookup?: LookupFunction) => Agent;

const loopback = ['localhost', '127.0.0.0/8', '::1'];

/** A proxy opened no tunnel, so nothing was sent. */
export class ProxyFailure extends Error {}

export const proxyForm = 'a proxy such as http://127.0.0.1:7890 or socks5://127.0.0.1:1080';

let proxies: Proxies = { except: [] };
let agentFor: AgentFor | undefined;

/** As with curl, an address without a scheme is an HTTP proxy's. */
export function parseProxy(text: string): URL | undefined {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  const isKnown = url?.hostname && /^(https?|socks(4a?|5h?)?):$/.test(url.protocol);
  return isKnown && url.pathname.length <= 1 ? url : undefined;
}

/** `configured` is the config's `proxy`, which comes before the variables. */
export function readProxies(configured: string | undefined, env: Readonly<NodeJS.ProcessEnv>): Proxies {
  const read = (name: string): string => (env[name.toLowerCase()] || env[name] || '').trim();
  const firstOf = (...names: string[]): URL | undefined => {
    if (configured) return configured === 'off' ? undefined : parseProxy(configured);
    const name = names.find(read);
    const url = name ? parseProxy(read(name)) : undefined;
    if (name && !url)
      throw new UserError(`${name} is not ${proxyForm}. Correct it, or write "proxy: off" in the config.`);
    return url;
  };
  return {
    http: firstOf('HTTP_PROXY', 'ALL_PROXY'),
    https: firstOf('HTTPS_PROXY', 'ALL_PROXY', 'HTTP_PROXY'),
    except: read('NO_PROXY')
      .toLowerCase()
      .split(/[\s,;]+/)
      .filter(Boolean),
  };
}

export function useProxies(chosen: Proxies, agents?: AgentFor): void {
  proxies = chosen;
  agentFor = agents;
}

export const isSecure = ({ protocol }: URL): boolean => protocol === 'https:' || protocol === 'wss:';
export const portOf = (url: URL): number => Number(url.port) || (isSecure(url) ? 443 : 80);
/** Without the brackets of an IPv6 address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

function isInRange(address: string, range: string): boolean {
  const [base = '', bits] = range.split('/');
  const version = isIP(base);
  const most = version === 4 ? 32 : 128;
  const prefix = Number(bits ?? most);
  if (version !== isIP(address) || !(Number.isInteger(prefix) && prefix >= 0 && prefix <= most)) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const list = new BlockList();
  list.addSubnet(base, prefix, family);
  return list.check(address, family);
}

/** An entry is `*`, a domain with its subdomains, an address or a range, and may name a port. */
function isExcepted(url: URL, entry: string): boolean {
  if (entry === '*') return true;
  const [, name = entry, port] = /^\[(.+)\](?::(\d+))?$/.exec(entry) ?? /^([^:]+):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  const host = hostOf(url).replace(/\.$/, '');
  return isIP(host) ? isInRange(host, name) : `.${host}`.endsWith(`.${name.replace(/^\*?\.|\.$/g, '')}`);
}

export function proxyFor(url: URL, { http, https, except }: Proxies = proxies): URL | undefined {
  const proxy = isSecure(url) ? https : http;
  return proxy && ![...loopback, ...except].some((entry) => isExcepted(url, entry)) ? proxy : undefined;
}

/** The agent that takes a request to `url` through its proxy, if it has one. */
export function proxyAgentFor(url: URL, lookup?: LookupFunction): Agent | undefined {
  const proxy = proxyFor(url);
  return proxy && agentFor?.(proxy, url, lookup);
}

export const proxiesInUse = (): Proxies => proxies;

/** Without its password. */
export const nameOfProxy = ({ protocol, host }: URL): string => `${protocol}//${host}`;

/** The variables that send another program the same way. Programs differ in which case they read. */
export function proxyEnvironment({ http, https, except }: Proxies = proxies): Record<string, string> {
  if (!http && !https) return {};
  const [plain, secure] = [http, https].map((url) => url?.href.replace(/\/$/, ''));
  const variables = {
    HTTP_PROXY: plain,
    HTTPS_PROXY: secure,
    ALL_PROXY: plain === secure ? plain : undefined,
    NO_PROXY: except.includes('*') ? '*' : [...new Set(['localhost', '127.0.0.1', '::1', ...except])].join(','),
    // Newer versions of Node read the others only with this.
    NODE_USE_ENV_PROXY: '1',
  };
  return Object.fromEntries(
    Object.entries(variables).flatMap(([name, value]) =>
      value ? [name, name.toLowerCase()].map((key) => [key, value]) : [],
    ),
  );
}
