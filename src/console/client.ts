// How another program on this machine finds the running console and calls it.
import { createHmac } from 'node:crypto';
import { isIPv6 } from 'node:net';
import { join } from 'node:path';
import { readText } from '../config/private-file.ts';
import { UserError } from '../util/errors.ts';
import { httpFetch } from '../util/http.ts';
import type { Refusal } from './shapes.ts';

export interface ConsoleAddress {
  /** Such as `http://127.0.0.1:7450`. */
  url: string;
  token: string;
}

const timeoutMs = 10_000;

export const addressFile = (dataDir: string): string => join(dataDir, 'console.json');

export const linkTo = ({ url, token }: ConsoleAddress): string => `${url}/?token=${token}`;

export const bracketed = (host: string): string => (isIPv6(host) ? `[${host}]` : host);

/** Each opens the path of its name alone. They are derived one way from the owner's token, and change with it. */
export function narrowTokens(token: string): Record<'metrics' | 'mcp', string> {
  const derived = (name: string): string => createHmac('sha256', token).update(name).digest('base64url');
  return { metrics: derived('metrics'), mcp: derived('mcp') };
}

/** Where the console last listened. The file outlives the process, so that the link does. A damaged file counts as missing. */
export async function findConsole(dataDir: string): Promise<ConsoleAddress | undefined> {
  try {
    const { url, token } = JSON.parse((await readText(addressFile(dataDir))) ?? '');
    return URL.canParse(url) && /^[\w-]{32,}$/.test(token) ? { url, token } : undefined;
  } catch {
    return undefined;
  }
}

export class ConsoleUnreachable extends UserError {}

/** A GET of `/api<path>`, or with a body a POST. What the console refuses is thrown as a `UserError`. */
export async function callConsole<Answer>(dataDir: string, path: string, body?: object): Promise<Answer> {
  const unreachable = (cause?: unknown): Error =>
    new ConsoleUnreachable(
      `No console answers for ${dataDir}. Is "errand start" running, with console.enabled left on?`,
      { cause },
    );
  const address = await findConsole(dataDir);
  if (!address) throw unreachable();
  const { status, answer } = await httpFetch(`${address.url}/api${path}`, {
    method: body ? 'POST' : 'GET',
    headers: { authorization: `Bearer ${address.token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  })
    .then(async (response) => ({ status: response.status, answer: await response.json() }))
    .catch((error) => Promise.reject(unreachable(error)));
  // Another Errand has the port now.
  if (status === 401) throw unreachable();
  if (status !== 200) throw new UserError((answer as Refusal).error);
  return answer as Answer;
}
