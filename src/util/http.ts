// Every outgoing request is made here, and `connectionOptions` alone decides how a connection is opened.
// It is built on node:http, since `fetch` costs more memory and start-up time and cannot check where it connects to.
import {
  type Agent,
  type ClientRequest,
  request as httpRequest,
  type IncomingMessage,
  type OutgoingHttpHeaders,
} from 'node:http';
import type { LookupFunction } from 'node:net';
import { pipeline, type Readable } from 'node:stream';
import { errorCode } from './errors.ts';
import { proxyAgentFor } from './proxies.ts';

export interface RequestOptions {
  method?: string;
  headers?: OutgoingHttpHeaders;
  signal?: AbortSignal;
  /** Resolves the host's name, and may refuse the address. */
  lookup?: LookupFunction;
}

/** The most that a body, or one event of a stream, may hold. */
export const largestMessage = 16 * 2 ** 20;
export const endlessMessage = 'The response has no end.';
export const defaultHeaders: OutgoingHttpHeaders = { accept: '*/*', 'user-agent': 'errand' };
export const redirectStatuses: readonly number[] = [301, 302, 303, 307, 308];

const mostRedirects = 20;
const statusesWithoutBody = [204, 205, 304];

/** The options with which a request or a WebSocket connects to `url`. */
export function connectionOptions(
  url: URL,
  lookup?: LookupFunction,
): { agent?: Agent | false; lookup?: LookupFunction } {
  const agent = proxyAgentFor(url, lookup);
  if (agent) return { agent };
  // A pooled connection would skip `lookup`.
  return lookup ? { agent: false, lookup } : {};
}

/** For callers that need the request's own events. They write the body and end it. */
export function openRequest(url: URL, { lookup, ...options }: RequestOptions): ClientRequest {
  // TLS is loaded only once it is needed.
  const request = url.protocol === 'https:' ? process.getBuiltinModule('node:https').request : httpRequest;
  return request(url, { ...options, ...connectionOptions(url, lookup) });
}

/** Follows no redirect. The caller reads the response or destroys it. */
export function send(url: URL, options: RequestOptions, body?: Uint8Array): Promise<IncomingMessage> {
  return new Promise((resolve, reject) => {
    const request = openRequest(url, options);
    let isAnswered = false;
    request.on('response', (response) => {
      isAnswered = true;
      resolve(response);
    });
    request.on('error', (error) => {
      // A server may close an idle connection just as it is reused. Only a GET is safe to send again.
      const wasStale = !isAnswered && request.reusedSocket && errorCode(error) === 'ECONNRESET';
      if (wasStale && request.method === 'GET') resolve(send(url, options));
      else reject(error);
    });
    request.end(body);
  });
}

export function decompressed(response: IncomingMessage): Readable {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/^(br|(x-)?gzip|deflate)$/.test(encoding)) return response;
  const zlib = process.getBuiltinModule('node:zlib');
  // A failure reaches whoever reads the result.
  return pipeline(response, encoding === 'br' ? zlib.createBrotliDecompress() : zlib.createUnzip(), () => {});
}

async function* chunksOf(response: IncomingMessage, signal?: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    yield* decompressed(response);
  } catch (cause) {
    signal?.throwIfAborted();
    throw new TypeError('terminated', { cause });
  }
}

/** Fails if the body is longer than `largestMessage`. */
export async function readText(response: IncomingMessage, signal?: AbortSignal): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of chunksOf(response, signal)) {
    bytes += chunk.length;
    if (bytes > largestMessage) throw new Error(endlessMessage);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function toResponse(response: IncomingMessage, signal?: AbortSignal): Response {
  const { statusCode: status = 0, statusMessage: statusText, headersDistinct } = response;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) => values.map((text) => [name, text]));
  const init = { status, statusText, headers: headers as [string, string][] };
  if (statusesWithoutBody.includes(status)) {
    response.resume();
    return new Response(null, init);
  }
  const chunks = chunksOf(response, signal);
  const body = new ReadableStream<Uint8Array>({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: () => void response.destroy(),
  });
  return new Response(body, init);
}

export interface FetchOptions extends RequestInit {
  /** Gives the `lookup` for the first address and for each that a redirect leads to. */
  lookupFor?(url: URL): LookupFunction | undefined;
}

/** A `fetch` for libraries that take one. It fails with the standard one's errors, which they look for. */
export async function httpFetch(input: string | URL | Request, init: FetchOptions = {}): Promise<Response> {
  const request = new Request(input, { ...init, signal: null });
  const signal = init.signal ?? undefined;
  let url = new URL(request.url);
  // Such an address holds its own content, so no connection is made.
  if (url.protocol === 'data:') return fetch(url);
  let { method } = request;
  let body = request.body ? new Uint8Array(await request.arrayBuffer()) : undefined;
  const headers: OutgoingHttpHeaders = { ...defaultHeaders, ...Object.fromEntries(request.headers) };
  try {
    for (let hops = 0; hops <= mostRedirects; hops++) {
      const response = await send(url, { method, headers, signal, lookup: init.lookupFor?.(url) }, body);
      const { statusCode: status = 0 } = response;
      const { location } = response.headers;
      if (!location || !redirectStatuses.includes(status) || request.redirect === 'manual')
        return toResponse(response, signal);
      response.destroy();
      if (request.redirect === 'error') throw new Error('unexpected redirect');
      const next = new URL(location, url);
      if (next.origin !== url.origin) for (const name of ['authorization', 'cookie', 'host']) delete headers[name];
      if (status === 303 || (status < 303 && method === 'POST')) {
        [method, body] = ['GET', undefined];
        for (const name of ['content-type', 'content-length']) delete headers[name];
      }
      url = next;
    }
    throw new Error('too many redirects');
  } catch (cause) {
    signal?.throwIfAborted();
    throw new TypeError('fetch failed', { cause });
  }
}

function endsEvent(chunk: Uint8Array): boolean {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  return bytes.includes('\n\n') || bytes.includes('\n\r\n');
}

/**
 * Libraries read whatever a server sends into memory, for as long as it keeps sending.
 * This `fetch` fails the body once it is too large, or is still arriving after `longestMs`.
 */
export async function boundedFetch(
  input: string | URL | Request,
  init?: FetchOptions,
  longestMs = Number.POSITIVE_INFINITY,
): Promise<Response> {
  const deadline = performance.now() + longestMs;
  const response = await httpFetch(input, init);
  if (!response.body) return response;
  const isStream = response.ok && response.headers.get('content-type')?.includes('text/event-stream');
  let held = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      held = isStream && endsEvent(chunk) ? 0 : held + chunk.length;
      if (held > largestMessage || performance.now() > deadline) throw new Error(endlessMessage);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(meter), response);
}
