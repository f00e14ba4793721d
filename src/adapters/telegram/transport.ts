// The little of `fetch` that grammY uses, on node:http. Either whole one costs a turn more than its database writes.
import { request as httpRequest } from 'node:http';
import { request as httpsRequest } from 'node:https';
import { pipeline } from 'node:stream';

interface Call {
  headers: Record<string, string>;
  body: string | AsyncIterable<Uint8Array>;
  signal: AbortSignal;
}

export function post(url: string, { headers, body, signal }: Call): Promise<{ json(): unknown }> {
  return new Promise((resolve, reject) => {
    const request = (url.startsWith('https:') ? httpsRequest : httpRequest)(url, { method: 'POST', headers });
    request.on('error', reject).on('response', (response) => {
      let text = '';
      response.setEncoding('utf8').on('data', (chunk) => {
        text += chunk;
      });
      response.on('error', reject).on('end', () => resolve({ json: () => JSON.parse(text) }));
    });
    if (typeof body === 'string') request.end(body);
    else pipeline(body, request, (error) => error && reject(error));
    const abort = (): void => void request.destroy(new Error('Stopped.'));
    if (signal.aborted) abort();
    else signal.addEventListener('abort', abort);
  });
}
