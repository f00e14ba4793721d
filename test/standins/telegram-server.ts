// The HTTP side of the Telegram stand-in: tokens, bodies, faults and the update queue.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Refusal } from './telegram-rules.ts';

// biome-ignore lint/suspicious/noExplicitAny: what a client sends is checked at run time
export type Params = Record<string, any>;

export interface Fault {
  /** `hang` never answers; `drop` does the work and then cuts the connection; `page` is a proxy's HTML. */
  with: 'hang' | 'drop' | { page: number } | { code: number; description?: string; retryAfter?: number };
  /** With a `page`: the work is done first. */
  afterEffect?: boolean;
  /** Default: until it is lifted. */
  times?: number;
  when?: (params: Params) => boolean;
}

function parseMultipart(body: Buffer, boundary: string): Params {
  const params: Params = {};
  for (const part of body.toString('latin1').split(`--${boundary}`).slice(1, -1)) {
    const headEnd = part.indexOf('\r\n\r\n');
    const head = Buffer.from(part.slice(0, headEnd), 'latin1').toString();
    const content = Buffer.from(part.slice(headEnd + 4, -2), 'latin1');
    const field = head.match(/name="([^"]+)"/)?.[1] ?? '';
    const name = head.match(/filename="?([^";\r]*)/)?.[1];
    const isJson = /^reply_|entities$/.test(field);
    params[field] = name === undefined ? (isJson ? JSON.parse(`${content}`) : `${content}`) : { name, content };
  }
  return params;
}

function parseBody(request: IncomingMessage, body: Buffer): Params {
  const boundary = request.headers['content-type']?.match(/boundary=(.+)/)?.[1];
  if (boundary) return parseMultipart(body, boundary);
  return body.length > 0 ? JSON.parse(body.toString()) : {};
}

function write(response: ServerResponse, status: number, body: unknown) {
  response.statusCode = status;
  response.setHeader('content-type', 'application/json').end(JSON.stringify(body));
}

function refuse(response: ServerResponse, { code, message, extra }: Refusal) {
  write(response, code, { ok: false, error_code: code, description: message, parameters: extra.parameters });
}

export class BotApiServer {
  readonly violations: string[] = [];
  /** Requests so far, by method. */
  readonly calls: Record<string, number> = {};
  readonly files = new Map<string, Buffer>();
  /** Polls that were ended with 409 because another one began. */
  conflicts = 0;
  /** The id of the next update. Set it to mimic the random jump after an idle week. */
  nextUpdateId = 5000;
  methods: Record<string, (params: Params) => unknown> = {};
  private queue: Params[] = [];
  private allowed: string[] = [];
  private poll?: { response: ServerResponse; limit: number; timer: NodeJS.Timeout };
  private awaitingPoll: (() => void)[] = [];
  private readonly faults = new Set<Fault & { method: string }>();
  private readonly http = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    const chunks: Buffer[] = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => this.route(request, Buffer.concat(chunks), response));
  });

  constructor(readonly token: string) {}

  get apiRoot() {
    return `http://127.0.0.1:${(this.http.address() as AddressInfo).port}`;
  }

  /** Updates that the bot has not confirmed. */
  get unconfirmed() {
    return this.queue.length;
  }

  async listen() {
    await once(this.http.listen(0, '127.0.0.1'), 'listening');
  }

  async close() {
    this.takePoll();
    this.http.close();
    this.http.closeAllConnections();
    await once(this.http, 'close');
  }

  connected() {
    return new Promise<void>((resolve) => (this.poll ? resolve() : this.awaitingPoll.push(resolve)));
  }

  /** Makes a method fail. Returns the function that lifts the fault. */
  fail(method: string, fault: Fault): () => void {
    const entry = { ...fault, method };
    this.faults.add(entry);
    if (method === 'getUpdates') this.answerPoll();
    return () => this.faults.delete(entry);
  }

  /** Queues any update, such as `push('edited_message', {...})`. */
  push(kind: string, payload: Params) {
    if (this.allowed.length > 0 && !this.allowed.includes(kind)) return;
    this.queue.push({ update_id: this.nextUpdateId++, [kind]: payload });
    if (this.queue.length === 1) setImmediate(() => this.queue.length > 0 && this.answerPoll());
  }

  private route(request: IncomingMessage, body: Buffer, response: ServerResponse) {
    const [, isFile, token, path = ''] = request.url?.match(/^(\/file)?\/bot([^/]*)\/(.*)$/) ?? [];
    const method = isFile ? 'download' : path;
    this.calls[method] = (this.calls[method] ?? 0) + 1;
    try {
      if (token !== this.token) throw new Refusal(401, 'Unauthorized');
      const params = parseBody(request, body);
      const fault = this.takeFault(method, params);
      if (fault === 'hang') return;
      if (fault === 'drop') response.destroy();
      else if (fault && 'page' in fault) return void response.writeHead(fault.page).end('<html>Refused</html>');
      else if (fault) {
        const parameters = fault.retryAfter === undefined ? undefined : { retry_after: fault.retryAfter };
        throw new Refusal(fault.code, fault.description ?? 'Something went wrong', { parameters });
      }
      if (method === 'getUpdates') return this.getUpdates(params, response);
      if (isFile && this.files.has(path)) return void response.end(this.files.get(path));
      const handler = this.methods[method];
      if (!handler) throw new Refusal(404, 'Not Found', { violation: true });
      write(response, 200, { ok: true, result: handler(params) });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.extra.violation) this.violations.push(`${method}: ${error.message}`);
      refuse(response, error);
    }
  }

  private takeFault(method: string, params: Params) {
    for (const fault of this.faults) {
      if (fault.method !== method || fault.when?.(params) === false) continue;
      if (fault.times !== undefined && --fault.times === 0) this.faults.delete(fault);
      if (fault.afterEffect) this.methods[method]?.(params);
      return fault.with;
    }
  }

  private getUpdates({ offset, limit = 100, timeout = 0, allowed_updates }: Params, response: ServerResponse) {
    const rival = this.takePoll();
    if (rival) {
      this.conflicts++;
      refuse(rival.response, new Refusal(409, 'Conflict: terminated by other getUpdates request'));
    }
    this.allowed = allowed_updates ?? this.allowed;
    if (offset > 0 && offset <= this.nextUpdateId + 1000) {
      const kept = this.queue.findIndex((update) => update.update_id >= offset);
      this.queue.splice(0, kept < 0 ? this.queue.length : kept);
    }
    const timer = setTimeout(() => this.answerPoll(), timeout * 1000);
    this.poll = { response, limit: Math.min(limit, 100), timer };
    for (const resolve of this.awaitingPoll.splice(0)) resolve();
    if (this.queue.length > 0 || timeout === 0) this.answerPoll();
    // A poller that was killed frees its place.
    else response.on('close', () => this.poll?.response === response && this.takePoll());
  }

  private takePoll() {
    const { poll } = this;
    this.poll = undefined;
    clearTimeout(poll?.timer);
    return poll;
  }

  private answerPoll() {
    const poll = this.takePoll();
    if (poll) write(poll.response, 200, { ok: true, result: this.queue.slice(0, poll.limit) });
  }
}
