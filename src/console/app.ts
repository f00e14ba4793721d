// What lies behind the door: the page, the JSON API, the metrics and the MCP endpoint.
import type { RequestListener } from 'node:http';
import { fileURLToPath } from 'node:url';
import { getRequestListener } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import { StoreUnavailable } from '../store/database.ts';
import { consoleTexts as texts } from '../texts/console.ts';
import { inBoth, type Text } from '../texts/text.ts';
import { createApi, masked } from './api.ts';
import { maxBodyBytes } from './guard.ts';
import { NotFound } from './lookup.ts';
import { showMetrics } from './views/status.ts';
import type { Windows } from './windows.ts';

/** The same folder whether this file runs from `src` or from `dist`. */
const pageFolder = fileURLToPath(new URL('../../dist/console/web', import.meta.url));

export function createListener(core: Core, windows: Windows): RequestListener {
  const refusal = (status: number, error: Text | string): Response => masked(core, { error: inBoth(error) }, status);
  const app = new Hono();

  app.use(bodyLimit({ maxSize: maxBodyBytes, onError: () => refusal(413, texts.tooLarge(maxBodyBytes)) }));
  app.route('/api', createApi(core, windows));
  app.get('/metrics', async (context) =>
    context.body(core.mask(await showMetrics(core)), 200, { 'content-type': 'text/plain; version=0.0.4' }),
  );
  app.post('/mcp', async ({ req }) => (await import('./mcp.ts')).answerMcp(core, req.raw));
  app.all('/mcp', (context) => context.body(null, 405, { allow: 'POST' }));
  app.on('GET', ['/', '/assets/:file'], serveStatic({ root: pageFolder }));

  app.notFound(({ req }) => refusal(404, new NotFound(`${req.method} ${req.path}`).text));
  app.onError((error) => {
    if (error instanceof UserError) return refusal(error instanceof NotFound ? 404 : 400, error.text);
    if (error instanceof StoreUnavailable) return refusal(503, texts.unavailable(error.message));
    core.log.error('The console could not answer a request.', { error });
    return refusal(500, texts.failed);
  });
  // Left to itself it would replace `Request` and `Response` for the adapters and providers too.
  return getRequestListener(app.fetch, { overrideGlobalObjects: false });
}
