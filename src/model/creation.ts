// Pictures and speech, through OpenAI's endpoints, which many servers copy, or through Gemini's.
// Nothing is tried twice, since a request that seems to have failed may have been billed.
import { boundedFetch } from '../util/http.ts';
import { parseJson } from '../util/json.ts';
import type { Text } from '../util/text.ts';
import { endpointUrl } from './compatible/endpoint.ts';
import { diagnose } from './diagnose.ts';
import { errorFor, ModelError } from './errors.ts';
import { headersFor, rootOf } from './facts/ask-server.ts';
import type { Models, ProviderConfig, Usage } from './model.ts';
import { splitModel } from './models.ts';
import { ProviderError } from './provider.ts';

export interface Order {
  kind: 'image' | 'speech';
  model: string;
  /** What to draw, or what to say. */
  text: string;
  voice?: string;
}

export interface Creation {
  model: string;
  content: Buffer;
  usage: Usage;
}

type Post = (path: string, body: object) => Promise<Response>;
type Maker = (post: Post, modelId: string, order: Order, signal: AbortSignal) => Promise<Made>;
type Made = { content: Buffer; input?: number; output?: number };

const texts = {
  cannot: ({ model, kind }: Order): Text => ({
    en: `The provider of ${model} has no API for this. The owner should set ${kind}.model to another model.`,
    zh: `${model} 的服务商不提供此功能。请主人把 ${kind}.model 换成其他模型。`,
  }),
};

const longestMs = 180_000;
/** What is counted where the server reports no tokens. OpenAI reports about as many for a picture of high quality. */
const tokensPerPicture = 4000;
const tokensPerSpokenCharacter = 2;

const bytesOf = async (response: Response): Promise<Buffer> => Buffer.from(await response.arrayBuffer());
const unusable = (answer: string): ProviderError => new ProviderError(answer.slice(0, 2000), 400);

const openAi: Maker = async (post, model, { kind, text, voice }, signal) => {
  if (kind === 'speech') {
    const response = await post('audio/speech', {
      model,
      input: text,
      voice: voice || 'alloy',
      response_format: 'opus',
    });
    if (/json|text/.test(response.headers.get('content-type') ?? '')) throw unusable(await response.text());
    return { content: await bytesOf(response) };
  }
  // OpenAI's newer models always give the bytes, and refuse to be asked for them.
  const format = /gpt-image/.test(model) ? undefined : 'b64_json';
  const answer = await (await post('images/generations', { model, prompt: text, response_format: format })).text();
  const { data, images = data, usage } = Object(parseJson(answer));
  const { b64_json: base64, url } = Object(images?.[0]);
  const counts = { input: usage?.input_tokens, output: usage?.output_tokens };
  if (base64) return { content: Buffer.from(base64, 'base64'), ...counts };
  const linked = /^https?:/.test(url) ? await boundedFetch(url, { signal }) : undefined;
  if (!linked?.ok) throw unusable(answer);
  return { content: await bytesOf(linked), ...counts };
};

/** Gemini speaks in bare 16-bit samples, which no player opens without this header. */
function asWav(samples: Buffer, rate: number): Buffer {
  const header = Buffer.from('RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0........\x02\0\x10\0data....', 'latin1');
  header.writeUInt32LE(36 + samples.length, 4);
  header.writeUInt32LE(rate, 24);
  header.writeUInt32LE(rate * 2, 28);
  header.writeUInt32LE(samples.length, 40);
  return Buffer.concat([header, samples]);
}

const gemini: Maker = async (post, model, { kind, text, voice }) => {
  const speechConfig = { voiceConfig: { prebuiltVoiceConfig: { voiceName: voice || 'Kore' } } };
  const generationConfig =
    kind === 'image' ? { responseModalities: ['TEXT', 'IMAGE'] } : { responseModalities: ['AUDIO'], speechConfig };
  const body = { contents: [{ parts: [{ text }] }], generationConfig };
  const answer = await (await post(`models/${model}:generateContent`, body)).text();
  const { candidates, usageMetadata: usage } = Object(parseJson(answer));
  const parts: { inlineData?: { mimeType: string; data: string } }[] = candidates?.[0]?.content?.parts ?? [];
  const file = parts.findLast(({ inlineData }) => inlineData)?.inlineData;
  if (!file) throw unusable(answer);
  const bytes = Buffer.from(file.data, 'base64');
  const isBare = /L16|pcm/i.test(file.mimeType);
  const content = isBare ? asWav(bytes, Number(/rate=(\d+)/.exec(file.mimeType)?.[1] ?? 24_000)) : bytes;
  return { content, input: usage?.promptTokenCount, output: usage?.candidatesTokenCount };
};

const makers: Partial<Record<ProviderConfig['type'], Maker>> = {
  openai: openAi,
  'openai-compatible': openAi,
  google: gemini,
};

/** Rejects with an error whose text is for a chat, or with the signal's reason. */
export async function create(models: Models, order: Order, stop: AbortSignal): Promise<Creation> {
  const { kind, model, text } = order;
  models.check(model);
  const { providerId, modelId } = splitModel(model);
  const config = models.providers[providerId];
  const make = config && makers[config.type];
  if (!config || !make) throw new ModelError('rejected', texts.cannot(order));
  const signal = AbortSignal.any([stop, AbortSignal.timeout(longestMs)]);
  const post: Post = async (path, body) => {
    const headers = { 'content-type': 'application/json', ...headersFor(config) };
    // A redirect would take the key to another host.
    const request = { method: 'POST', headers, body: JSON.stringify(body), redirect: 'manual', signal } as const;
    const response = await boundedFetch(endpointUrl(rootOf(config), path), request);
    if (!response.ok) throw new ProviderError(await response.text(), response.status);
    return response;
  };
  try {
    const { content, input, output } = await make(post, modelId, order, signal);
    if (content.length === 0) throw unusable('The answer was empty.');
    const estimate = kind === 'image' ? tokensPerPicture : text.length * tokensPerSpokenCharacter;
    const counts = { input: Number(input) || Math.ceil(text.length / 4), output: Number(output) || estimate };
    return { model, content, usage: { ...counts, cacheRead: 0, cacheWrite: 0 } };
  } catch (error) {
    stop.throwIfAborted();
    const { trouble, detail } = diagnose(error, config, false);
    throw errorFor(trouble, model, detail);
  }
}
