// What lies behind the door: the page, the JSON API, the metrics and the MCP endpoint.
import type { RequestListener } from 'node:http';
import { join } from 'node:path';
import { getRequestListener } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { packageRoot } from '../config/location.ts';
import type { Core } from '../core.ts';
import { oneLine } from '../util/strings.ts';
import { inBoth, type Text } from '../util/text.ts';
import { createApi, masked } from './api.ts';
import { maxBodyBytes } from './guard.ts';
import { explain } from './refusals.ts';
import { consoleTexts as texts } from './texts.ts';
import { showMetrics } from './views/metrics.ts';
import type { Windows } from './windows.ts';

const pageFolder = join(packageRoot, 'dist/console/web');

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

  app.notFound(({ req }) => refusal(404, texts.noRoute(oneLine(`${req.method} ${req.path}`))));
  app.onError((thrown, { req }) => {
    // The caller hung up, which is no fault of Errand's.
    if (req.raw.signal.aborted) return new Response(null, { status: 400 });
    const { status, error } = explain(core, thrown);
    return refusal(status, error);
  });
  // Left to itself it would replace `Request` and `Response` for the adapters and providers too.
  // Its own requests then only look like real ones, and `bodyLimit` needs a real one to copy.
  return getRequestListener(
    ({ url, method, headers, body, signal }) =>
      app.fetch(new Request(url, { method, headers, body, signal, duplex: 'half' })),
    { overrideGlobalObjects: false },
  );
}
