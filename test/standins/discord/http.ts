// The HTTP side of the stand-in: routing, the token, uploads and planted faults.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { Refusal } from './rules.ts';

export interface Call {
  ids: string[];
  query: URLSearchParams;
  /** Each route knows its own shape. */
  body: never;
  file?: { name: string; content: Buffer };
}

/** By `METHOD /path`, where `*` is an id. */
export type Routes = Record<string, (call: Call) => unknown>;

export interface Fault {
  /** A key of the routes, such as `POST /channels/*\/messages`. */
  route: string;
  status?: number;
  code?: number;
  retryAfterSeconds?: number;
  /** Default: 1. */
  times?: number;
  /** The request takes effect, and only its answer is lost. */
  afterEffect?: boolean;
  /** The request waits for this. Without a `status` it then goes on as usual. */
  until?: Promise<unknown>;
}

async function readBody(request: IncomingMessage) {
  const raw = await buffer(request);
  const type = request.headers['content-type'] ?? '';
  if (!type.startsWith('multipart/')) return { body: raw.length ? JSON.parse(String(raw)) : {} };
  const form = await new Response(raw, { headers: { 'content-type': type } }).formData();
  const upload = form.get('files[0]') as File;
  const file = { name: upload.name, content: Buffer.from(await upload.arrayBuffer()) };
  return { body: JSON.parse(String(form.get('payload_json'))), file };
}

function answer(response: ServerResponse, status: number, body: unknown, headers = {}) {
  if (body === undefined) response.writeHead(204).end();
  else if (Buffer.isBuffer(body)) response.writeHead(status).end(body);
  else response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}

export function createApi(token: string, routes: Routes, violations: string[]) {
  const table = Object.entries(routes).map(([route, handle]) => ({
    route,
    handle,
    pattern: new RegExp(`^${route.replace(' ', ' /api/v10').replaceAll('*', '([^/]+)')}$`),
  }));
  const faults: (Fault & { times: number })[] = [];
  const calls = new Map<string, number>();

  async function serve(request: IncomingMessage, response: ServerResponse) {
    const url = new URL(request.url ?? '', 'http://stand-in');
    const line = `${request.method} ${decodeURIComponent(url.pathname)}`;
    const entry = table.find(({ pattern }) => pattern.test(line));
    if (!entry) throw new Refusal(404, 0, `No route for ${line}`, true);
    calls.set(entry.route, (calls.get(entry.route) ?? 0) + 1);
    const isPublic = /^\w+ \/(interactions|webhooks|attachments)\//.test(entry.route);
    if (!isPublic && request.headers.authorization !== `Bot ${token}`) throw new Refusal(401, 0, '401: Unauthorized');
    const call = {
      ids: entry.pattern.exec(line)?.slice(1) ?? [],
      query: url.searchParams,
      ...(await readBody(request)),
    };
    const fault = faults.find(({ route, times }) => route === entry.route && times > 0);
    if (fault) fault.times--;
    await fault?.until;
    if (!fault?.status) return answer(response, 200, entry.handle(call as Call));
    if (fault.afterEffect) entry.handle(call as Call);
    const { status, code = 0, retryAfterSeconds: wait } = fault;
    answer(
      response,
      status,
      { code, message: 'Planted fault', retry_after: wait },
      wait ? { 'retry-after': wait } : {},
    );
  }

  return {
    /** How often a route has been called. */
    calls: (route: string) => calls.get(route) ?? 0,
    fail(fault: Fault) {
      if (!(fault.route in routes)) throw new Error(`No such route: ${fault.route}`);
      faults.push({ times: 1, ...fault });
    },
    listener(request: IncomingMessage, response: ServerResponse) {
      serve(request, response).catch((error) => {
        // A bot that is killed in the middle of a request has broken no rule.
        if (error.code === 'ECONNRESET') return;
        const refusal = error instanceof Refusal ? error : new Refusal(400, 50035, String(error), true);
        if (refusal.violation) violations.push(refusal.message);
        answer(response, refusal.status, { code: refusal.code, message: refusal.message });
      });
    },
  };
}
