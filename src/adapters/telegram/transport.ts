// The little of `fetch` that grammY uses, on node:http. Either whole one costs a turn more than its database writes.
import { request as httpRequest, type IncomingMessage } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';

interface Call {
  headers: Record<string, string>;
  body: string | AsyncIterable<Uint8Array>;
  signal: AbortSignal;
}

/** A proxy refuses an unknown path or a large upload with a page of its own, and would do so at every try. */
function readAnswer({ statusCode, statusMessage }: IncomingMessage, text: string): unknown {
  const isProxyRefusal = (statusCode === 404 || statusCode === 413) && !text.includes('"error_code"');
  return isProxyRefusal ? { ok: false, error_code: statusCode, description: statusMessage } : JSON.parse(text);
}

export function post(url: string, { headers, body, signal }: Call): Promise<{ json(): unknown }> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, { method: 'POST', headers });
    request.on('error', reject).on('response', (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        text += chunk;
      });
      response.on('error', reject).on('end', () => resolve({ json: () => readAnswer(response, text) }));
    });
    if (typeof body === 'string') request.end(body);
    else pipeline(body, request, (error) => error && reject(error));
    const abort = (): void => void request.destroy(new Error('Stopped.'));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
  });
}
