import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { endlessMessage, openRequest } from '../../util/http.ts';
import { type Attempt, ProviderError } from '../provider.ts';

const mostCharacters = 100_000_000;
const longestErrorBody = 20_000;
const lingerMs = 5000;

export interface Post {
  url: URL;
  headers: OutgoingHttpHeaders;
  body: string | Buffer;
}

function open(post: Post, attempt: Attempt): Promise<IncomingMessage> {
  const { url, headers, body } = post;
  return new Promise((resolve, reject) => {
    const request = openRequest(url, { method: 'POST', headers });
    // A server may close an idle connection just as it is reused. That is no failure of the request.
    const onEarlyError = (error: NodeJS.ErrnoException): void => {
      if (request.reusedSocket && error.code === 'ECONNRESET') resolve(open(post, attempt));
    };
    request.on('response', (response) => {
      request.off('error', onEarlyError);
      resolve(response);
    });
    request.on('error', onEarlyError).on('error', reject).end(body);
    attempt.onStop(() => request.destroy(new Error('Stopped.')));
  });
}

/** Hands over the body as it arrives, until it ends or `take` returns true to say that it has had enough. */
function read(response: IncomingMessage, take: (text: string) => boolean): Promise<void> {
  let characters = 0;
  return new Promise((resolve, reject) => {
    const onData = (text: string): void => {
      characters += text.length;
      try {
        if (characters > mostCharacters) throw new ProviderError(endlessMessage, 400);
        if (!take(text)) return;
        // Reading on to the end is what frees the connection for the next request.
        response.off('data', onData);
        const linger = setTimeout(() => response.destroy(), lingerMs).unref();
        response.once('close', () => clearTimeout(linger));
        resolve();
      } catch (error) {
        reject(error);
        response.destroy();
      }
    };
    response.setEncoding('utf8').on('data', onData).on('end', resolve).on('error', reject);
  });
}

export async function post(request: Post, attempt: Attempt, take: (text: string) => boolean): Promise<void> {
  const response = await open(request, attempt);
  const { statusCode = 0 } = response;
  if (statusCode < 300) return read(response, take);

  let body = '';
  await read(response, (text) => {
    body += text;
    return body.length > longestErrorBody;
  });
  throw new ProviderError(body, statusCode, response.headers);
}
