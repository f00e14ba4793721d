// The chat completions protocol, as spoken by Ollama, vLLM, llama.cpp, DeepSeek, OpenRouter and many more.

import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { endlessMessage, openRequest } from '../../util/http.ts';
import { parseJson } from '../../util/json.ts';
import type { ProviderConfig } from '../model.ts';
import { type Attempt, type Audio, type Prompt, type Provider, ProviderError, type Target } from '../provider.ts';
import { type Prefix, startPrefix } from '../wire.ts';
import { commonHeaders, endpointUrl } from './endpoint.ts';
import { encodeOllamaRequest, ollamaTranslator } from './ollama.ts';
import { encodeRequest } from './request.ts';
import { ResponseReader, usageOfAudio } from './response.ts';
import { extractCalls, previewWithoutCalls } from './text-calls.ts';
import { opensThoughtsInPrompt } from './think.ts';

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
        resolve();
        if (response.complete) return;
        const linger = setTimeout(() => response.destroy(), lingerMs).unref();
        response.once('close', () => clearTimeout(linger));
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

async function answerTo(request: Post, attempt: Attempt): Promise<string> {
  let answer = '';
  await post(request, attempt, (text) => {
    answer += text;
    attempt.onProgress(text.trim().length);
    return false;
  });
  return answer;
}

const audioExtensions: Record<string, string> = { mpeg: 'mp3', opus: 'ogg', mp4: 'm4a', wave: 'wav' };

/** Servers tell the format by the file's name. */
function audioFile({ content, mediaType }: Audio): File {
  const format = /\/(?:x-)?(\w+)/.exec(mediaType)?.[1] ?? 'ogg';
  return new File([content], `audio.${audioExtensions[format] ?? format}`, { type: mediaType });
}

export function compatibleProvider(config: ProviderConfig): Required<Provider> {
  /** Ollama loads the model again for each new context, so side requests keep the last one. */
  let chosenContext = 0;
  /** The model's thoughts come without an opening tag, so a preview would show them. Unknown at first. */
  let thinksAloud: boolean | undefined;

  function postTo(path: string, contentType: string, body: Post['body']): Post {
    const headers = { 'content-type': contentType, ...commonHeaders(config) };
    return { url: endpointUrl(config.baseUrl ?? '', path), headers, body };
  }

  async function chat(target: Target, prompt: Prompt, attempt: Attempt, reader: ResponseReader): Promise<Prefix> {
    if (target.facts.server !== 'ollama') {
      const { body, prefix } = await encodeRequest(target, prompt);
      await post(postTo('chat/completions', 'application/json', body), attempt, (text) => reader.feed(text));
      return prefix;
    }
    chosenContext = prompt.contextTokens ?? chosenContext;
    const body = await encodeOllamaRequest(target, prompt, chosenContext || target.facts.contextTokens);
    const translate = ollamaTranslator();
    await post(postTo('/api/chat', 'application/json', body), attempt, (text) => reader.feed(translate(text)));
    reader.feed(translate('\n'));
    return startPrefix();
  }

  return {
    async generate(target, prompt, attempt) {
      const { tools = [], onText } = prompt;
      thinksAloud ??= target.facts.mayThinkAloud || opensThoughtsInPrompt.test(target.modelId);
      const preview = onText && previewWithoutCalls(onText);
      const show = (text: string): void => {
        if (!thinksAloud || reader.hasSeparateThoughts) preview?.(text);
      };
      const reader = new ResponseReader(show, attempt.onProgress);
      const reply = reader.end(target.model, await chat(target, prompt, attempt, reader));
      // A side request may have asked for no thoughts, and a reply that was cut off may not have closed them.
      const hasShown = reader.hadUnopenedThoughts || reader.hasSeparateThoughts || (onText && !reply.truncated);
      if (hasShown) thinksAloud = reader.hadUnopenedThoughts;
      // Where the server has parsed calls, it can parse them, and what it left is text.
      return tools.length > 0 && reply.calls.length === 0 ? { ...reply, ...extractCalls(reply.text, tools) } : reply;
    },

    async transcribe({ modelId }, audio, attempt) {
      const form = new FormData();
      form.set('model', modelId);
      form.set('file', audioFile(audio));
      const encoded = new Response(form);
      const body = Buffer.from(await encoded.arrayBuffer());
      const answer = await answerTo(
        postTo('audio/transcriptions', `${encoded.headers.get('content-type')}`, body),
        attempt,
      );
      const { text, usage } = Object(parseJson(answer));
      if (typeof text !== 'string') throw new ProviderError(answer, 200);
      return { text, usage: usageOfAudio(usage) };
    },

    async embed({ modelId }, input, attempt) {
      const body = JSON.stringify({ model: modelId, input, encoding_format: 'float' });
      const answer = await answerTo(postTo('embeddings', 'application/json', body), attempt);
      const { data, usage } = Object(parseJson(answer));
      if (!Array.isArray(data)) throw new ProviderError(answer.slice(0, longestErrorBody), 200);
      const inOrder = data.map(Object).sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
      return { vectors: inOrder.map(({ embedding }) => embedding), tokens: usage?.prompt_tokens };
    },
  };
}
