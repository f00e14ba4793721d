// The chat completions protocol, as spoken by Ollama, vLLM, llama.cpp, DeepSeek, OpenRouter and many more.
import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { endlessMessage, openRequest } from '../../util/http.ts';
import { parseJson } from '../../util/json.ts';
import type { ProviderConfig } from '../model.ts';
import { type Attempt, type Audio, type Provider, ProviderError } from '../provider.ts';
import { encodeRequest } from './request.ts';
import { ResponseReader } from './response.ts';

const mostCharacters = 100_000_000;
const longestErrorBody = 20_000;
const lingerMs = 5000;

interface Post {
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

async function post(request: Post, attempt: Attempt, take: (text: string) => boolean): Promise<void> {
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

const audioExtensions: Record<string, string> = { mpeg: 'mp3', opus: 'ogg', mp4: 'm4a', wave: 'wav' };

/** Servers tell the format by the file's name. */
function audioFile({ content, mediaType }: Audio): File {
  const format = /\/(?:x-)?(\w+)/.exec(mediaType)?.[1] ?? 'ogg';
  return new File([content], `audio.${audioExtensions[format] ?? format}`, { type: mediaType });
}

export function compatibleProvider({ baseUrl = '', apiKey, headers }: ProviderConfig): Required<Provider> {
  const key = apiKey?.trim();
  const commonHeaders = { 'user-agent': 'errand', ...(key && { authorization: `Bearer ${key}` }), ...headers };

  function postTo(path: string, contentType: string, body: Post['body']): Post {
    // People paste the whole endpoint as often as its root.
    const url = new URL(baseUrl.trim().replace(/\/*(?:chat\/completions\/*)?(\?.*)?$/, `/${path}$1`));
    return { url, headers: { 'content-type': contentType, ...commonHeaders }, body };
  }

  return {
    async generate(target, prompt, attempt) {
      const { body, prefix } = await encodeRequest(target, prompt);
      const reader = new ResponseReader(prompt.onText, attempt.onProgress);
      await post(postTo('chat/completions', 'application/json', body), attempt, (text) => reader.feed(text));
      return reader.end(target.model, prefix);
    },

    async transcribe({ modelId }, audio, attempt) {
      const form = new FormData();
      form.set('model', modelId);
      form.set('file', audioFile(audio));
      const encoded = new Response(form);
      const body = Buffer.from(await encoded.arrayBuffer());
      let answer = '';
      await post(postTo('audio/transcriptions', `${encoded.headers.get('content-type')}`, body), attempt, (text) => {
        answer += text;
        attempt.onProgress(text.trim().length);
        return false;
      });
      const { text } = Object(parseJson(answer));
      if (typeof text !== 'string') throw new ProviderError(answer, 200);
      return text;
    },
  };
}
