// Who gets past the door. The API takes the token in a header alone, so no other site can make a browser call it.
import { createHmac, hash } from 'node:crypto';
import type { IncomingHttpHeaders } from 'node:http';
import { isIPv6 } from 'node:net';
import type { Config } from '../config/config.ts';
import { isSecret } from '../util/secrets.ts';

export const maxBodyBytes = 256 * 1024;

const loopback = ['localhost', '127.0.0.1', '[::1]'];

export const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** Takes a bare name, a name with a port, or a whole address. */
function urlOf(text: string): URL | undefined {
  const address = text.includes('://') ? text : `http://${bracketed(text)}`;
  return URL.canParse(address) ? new URL(address) : undefined;
}

/** A foreign Host is how DNS rebinding arrives. Another port of this machine is a foreign Origin too. */
export function isOwnSite(
  { host = '', origin }: IncomingHttpHeaders,
  config: Pick<Config['console'], 'host' | 'allowedHosts'>,
): boolean {
  const asked = /^[\w.:[\]-]+$/.test(host) ? urlOf(host) : undefined;
  const allowed = config.allowedHosts.map(urlOf);
  const names = [...loopback, urlOf(config.host)?.hostname, ...allowed.map((url) => url?.hostname)];
  if (!asked || !names.includes(asked.hostname)) return false;
  if (origin === undefined) return true;
  const from = /^https?:\/\//.test(origin) ? urlOf(origin) : undefined;
  // A proxy may put its own Host in the place of the one that the browser used.
  return from !== undefined && [asked, ...allowed].some((url) => url?.host === from.host);
}

export function hasToken({ authorization = '' }: IncomingHttpHeaders, token: string): boolean {
  return isSecret(/^bearer +(\S+)$/i.exec(authorization)?.[1], token);
}

/** Each opens the path of its name alone. They are derived one way from the owner's token, and change with it. */
export function narrowTokens(token: string): Record<'metrics' | 'mcp', string> {
  const derived = (name: string): string => createHmac('sha256', token).update(name).digest('base64url');
  return { metrics: derived('metrics'), mcp: derived('mcp') };
}

/** The one path that the request's token opens, if it is a narrow one. */
export function narrowPath(headers: IncomingHttpHeaders, token: string): string | undefined {
  const [name] = Object.entries(narrowTokens(token)).find(([, narrow]) => hasToken(headers, narrow)) ?? [];
  return name && `/${name}`;
}

/** Browsers send a host's cookies to all of its ports, so the lasting one opens the page's files and no data. */
function pageCookie(token: string): string {
  const digest = hash('sha256', `page ${token}`);
  return `errand_${digest.slice(0, 8)}=${digest.slice(8)}`;
}

export function hasPageCookie({ cookie = '' }: IncomingHttpHeaders, token: string): boolean {
  return cookie.split(/; */).some((each) => isSecret(each, pageCookie(token)));
}

/** The page moves the second into its own storage, and deletes it. */
export function signInCookies(token: string): string[] {
  return [
    `${pageCookie(token)}; Path=/; Max-Age=31536000; HttpOnly; SameSite=Lax`,
    `errand_handover=${token}; Path=/; Max-Age=60; SameSite=Lax`,
  ];
}
