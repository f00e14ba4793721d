// Every request passes these checks first. Data needs the token in a header, which no other site can make a browser send.
import { hash } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import { bearerAuth } from 'hono/bearer-auth';
import { bodyLimit } from 'hono/body-limit';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { Config } from '../config/config.ts';
import type { Core } from '../core.ts';
import { isSecret } from '../util/secrets.ts';
import type { Text } from '../util/text.ts';
import { bracketed, narrowTokens } from './client.ts';
import { isHealthy } from './health.ts';
import { maxBodyBytes, maxUploadBodyBytes } from './limits.ts';
import type { Windows } from './windows.ts';

const loopback = ['localhost', '127.0.0.1', '[::1]'];
const uploadPath = /^\/api\/windows\/\w+\/upload$/;
const pageFile = /^\/(assets\/[\w-]+\.\w+)?$/;

const texts = {
  noToken: {
    en: 'This needs the token. Open the link that "errand start" prints, or send it as "Authorization: Bearer TOKEN".',
    zh: '需要令牌。请打开 “errand start” 打印的链接，或用 “Authorization: Bearer TOKEN” 发送令牌。',
  },
  narrowToken: (path: string): Text => ({
    en: `This token opens ${path} and nothing else.`,
    zh: `这个令牌只能用于 ${path}。`,
  }),
  foreignSite: {
    en: "The Host or Origin of this request is not the console's. If the name is yours, add it to console.allowedHosts.",
    zh: '这个请求的 Host 或 Origin 不属于控制台。如果这是你的域名，请把它加入 console.allowedHosts。',
  },
  tooLarge: (bytes: number): Text => ({
    en: `A request may have at most ${bytes / 1024} KB.`,
    zh: `请求最多只能有 ${bytes / 1024} KB。`,
  }),
};

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  xFrameOptions: 'DENY',
  // Behind a proxy, this would force HTTPS on everything else under the owner's domain.
  strictTransportSecurity: false,
});

/** At the page's own address a person reads the refusal. Closing the connection spares reading an unwanted body. */
function refuse(context: Context, status: 401 | 403 | 413, error: Text): Response {
  context.header('connection', 'close');
  return context.req.path === '/'
    ? context.text(`${error.en}\n\n${error.zh}\n`, status)
    : context.json({ error }, status);
}

/** Takes a bare name, a name with a port, or a whole address. */
function urlOf(text: string): URL | undefined {
  const address = text.includes('://') ? text : `http://${bracketed(text)}`;
  return URL.canParse(address) ? new URL(address) : undefined;
}

/**
 * A foreign Host is how DNS rebinding arrives, and another port of this machine is a foreign Origin too. Hono's `csrf`
 * cannot do this: it reads no Host, looks at form posts alone, and refuses those of `curl`, which names no Origin.
 */
export function isOwnSite(
  { host = '', origin }: { host?: string; origin?: string },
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

/** Lets in the owner's token, a narrow token at its own path, and the page's cookie at the page's files. */
function authenticate(token: string): MiddlewareHandler {
  // Browsers send a host's cookies to all of its ports, so the lasting cookie opens no data.
  const digest = hash('sha256', `page ${token}`);
  const cookie = { name: `errand_${digest.slice(0, 8)}`, value: digest.slice(8) };
  const narrow = Object.entries(narrowTokens(token));
  const noToken = { message: (context: Context) => refuse(context, 401, texts.noToken) };
  const bearer = bearerAuth({
    verifyToken(given, context) {
      const [name] = narrow.find(([, secret]) => isSecret(given, secret)) ?? [];
      if (!name) return isSecret(given, token);
      if (context.req.path === `/${name}`) return true;
      throw new HTTPException(403, { res: refuse(context, 403, texts.narrowToken(`/${name}`)) });
    },
    noAuthenticationHeader: noToken,
    invalidAuthenticationHeader: noToken,
    invalidToken: noToken,
  });

  return async (context, next) => {
    const { req } = context;
    if (req.path === '/' && isSecret(req.query('token'), token)) {
      setCookie(context, cookie.name, cookie.value, { maxAge: 365 * 24 * 3600, httpOnly: true, sameSite: 'Lax' });
      // The page moves this one into its own storage, and deletes it.
      setCookie(context, 'errand_handover', token, { maxAge: 60, sameSite: 'Lax' });
      // The redirect takes the token out of the address bar and the tab's history.
      return context.redirect('/', 303);
    }
    return pageFile.test(req.path) && isSecret(getCookie(context, cookie.name), cookie.value)
      ? next()
      : bearer(context, next);
  };
}

const limitBody: MiddlewareHandler = (context, next) => {
  const maxSize = uploadPath.test(context.req.path) ? maxUploadBodyBytes : maxBodyBytes;
  return bodyLimit({ maxSize, onError: () => refuse(context, 413, texts.tooLarge(maxSize)) })(context, next);
};

export function createDoor(core: Core, windows: Windows, token: string): RequestListener {
  // The routes are loaded only when someone gets through, so that a health probe costs little memory.
  let routes: Promise<Hono> | undefined;
  const door = new Hono()
    .use(securityHeaders, async (context, next) => {
      await next();
      context.res.headers.set('cache-control', 'no-store');
    })
    .all('/healthz', async (context) => {
      const ok = await isHealthy(core);
      return context.json({ ok }, ok ? 200 : 503);
    })
    .use(
      async (context, next) =>
        isOwnSite(context.req.header(), core.config.values.console) ? next() : refuse(context, 403, texts.foreignSite),
      authenticate(token),
      limitBody,
      async ({ req }) => {
        routes ??= import('./routes.ts').then(({ createRoutes }) => createRoutes(core, windows));
        return (await routes).fetch(req.raw);
      },
    )
    .onError((error, context) => {
      if (error instanceof HTTPException) return error.getResponse();
      if (!context.req.raw.signal.aborted) core.log.error('The console could not answer a request.', { error });
      return context.body(null, 500);
    });
  // By default the listener replaces the global `Request` and `Response`, which adapters and providers use too.
  // Without that, its requests only look like real ones, and `bodyLimit` needs a real one to copy.
  return getRequestListener(
    ({ url, method, headers, body, signal }) =>
      door.fetch(new Request(url, { method, headers, body, signal, duplex: 'half' })),
    // Some health probes send no Host.
    { overrideGlobalObjects: false, hostname: 'localhost' },
  );
}
