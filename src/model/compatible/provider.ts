// The chat completions protocol, as spoken by Ollama, vLLM, llama.cpp, DeepSeek, OpenRouter and many more.

import { parseJson } from '../../util/json.ts';
import type { ProviderConfig } from '../model.ts';
import { type Audio, type Provider, ProviderError } from '../provider.ts';
import { type Post, post } from './http.ts';
import { encodeRequest } from './request.ts';
import { ResponseReader } from './response.ts';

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
