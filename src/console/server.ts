// The listening socket and its door. All that lies behind the door is loaded when someone first gets through.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { readText, writeText } from '../config/private-file.ts';
import type { Core } from '../core.ts';
import { errorCode, messageOf } from '../util/errors.ts';
import { isSecret } from '../util/secrets.ts';
import type { Text } from '../util/text.ts';
import { addressFile, findConsole, linkTo } from './client.ts';
import {
  bracketed,
  hasPageCookie,
  hasToken,
  isOwnSite,
  maxBodyBytes,
  narrowPath,
  narrowTokens,
  signInCookies,
} from './guard.ts';
import { isHealthy } from './health.ts';
import { consoleTexts as texts } from './texts.ts';
import type { Windows } from './windows.ts';

const everyAnswer = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
      "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['referrer-policy', 'no-referrer'],
  ['x-content-type-options', 'nosniff'],
  ['cache-control', 'no-store'],
]);

const isPageFile = (path: string): boolean => /^\/(assets\/[\w-]+\.\w+)?$/.test(path);

function answer(response: ServerResponse, status: number, body: object | string): void {
  const [type, text] = typeof body === 'string' ? ['text/plain', body] : ['application/json', JSON.stringify(body)];
  // Closing spares reading a body that nobody wants.
  response.writeHead(status, { 'content-type': `${type}; charset=utf-8`, connection: 'close' }).end(text);
}

function door(core: Core, windows: Windows, token: string): RequestListener {
  let inside: Promise<RequestListener> | undefined;

  async function admit(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers, url = '' } = request;
    const [path = '', query] = url.split('?');
    // At the page's own address it is a person who reads the answer.
    const refuse = (status: number, error: Text): void =>
      answer(response, status, path === '/' ? `${error.en}\n\n${error.zh}\n` : { error });
    response.setHeaders(everyAnswer);

    if (path === '/healthz') {
      const ok = await isHealthy(core);
      return answer(response, ok ? 200 : 503, { ok });
    }
    if (!isOwnSite(headers, core.config.values.console)) return refuse(403, texts.foreignSite);
    // The redirect takes the token out of the address bar and the tab's history.
    if (path === '/' && isSecret(new URLSearchParams(query).get('token'), token))
      return void response.writeHead(303, { location: '/', 'set-cookie': signInCookies(token) }).end();
    if (!hasToken(headers, token) && !(isPageFile(path) && hasPageCookie(headers, token))) {
      const opened = narrowPath(headers, token);
      if (!opened) return refuse(401, texts.noToken);
      if (opened !== path) return refuse(403, texts.narrowToken(opened));
    }
    if (Number(headers['content-length']) > maxBodyBytes) return refuse(413, texts.tooLarge(maxBodyBytes));

    inside ??= import('./app.ts').then(({ createListener }) => createListener(core, windows));
    (await inside)(request, response);
  }

  return (request, response) =>
    void admit(request, response).catch((error) => {
      core.log.error('The console could not answer a request.', { error });
      response.destroy();
    });
}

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
  const server = createServer(door(core, windows, token));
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
