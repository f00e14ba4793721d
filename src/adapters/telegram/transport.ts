// The part of `fetch` that grammY uses. A full `fetch` is slower, and cannot tell whether a failed request went out.
import type { IncomingMessage } from 'node:http';
import { pipeline } from 'node:stream';
import { openRequest } from '../../util/http.ts';

export interface Call {
  headers: Record<string, string>;
  body: string | AsyncIterable<Uint8Array>;
  signal: AbortSignal;
}

/** A proxy answers an unknown path, a large upload or a timeout with its own page, which is read as an API error. */
function readAnswer({ statusCode, statusMessage }: IncomingMessage, text: string): unknown {
  const isProxyRefusal = [404, 413, 504].includes(statusCode ?? 0) && !text.includes('"error_code"');
  return isProxyRefusal ? { ok: false, error_code: statusCode, description: statusMessage } : JSON.parse(text);
}

/** The whole request went out and no answer came, so Telegram may have acted on it. */
export class Unanswered extends Error {
  /** The system's name for what broke the connection. Absent if the time ran out. */
  readonly code?: string;

  constructor({ message, code }: NodeJS.ErrnoException) {
    super(message);
    this.code = code;
  }
}

export function post(url: string, { headers, body, signal }: Call, timeoutMs: number): Promise<{ json(): unknown }> {
  return new Promise((resolve, reject) => {
    const request = openRequest(new URL(url), { method: 'POST', headers });
    let wentOut = false;
    const fail = (error: Error): void => reject(wentOut ? new Unanswered(error) : error);
    const abort = (): void => void request.destroy(new Error('Stopped.'));
    const deadline = setTimeout(abort, timeoutMs);
    request.on('close', () => clearTimeout(deadline));
    request.on('finish', () => {
      // A request that fails while it is being written finishes too.
      wentOut = request.socket?.writable === true && !request.socket.connecting;
    });
    request.on('error', fail).on('response', (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        text += chunk;
      });
      response.on('error', fail).on('end', () => resolve({ json: () => readAnswer(response, text) }));
    });
    if (typeof body === 'string') request.end(body);
    else pipeline(body, request, (error) => error && fail(error));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
  });
}
