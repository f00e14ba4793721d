// OpenAI, Anthropic and Google, through `doStream` of the AI SDK's provider packages, which never retries by itself.

import { APICallError, type LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { boundedFetch } from '../../util/http.ts';
import type { Json } from '../../util/json.ts';
import { compatibleProvider } from '../compatible/provider.ts';
import type { ProviderConfig } from '../model.ts';
import { type Attempt, outputLimit, type Provider, ProviderError, type RawReply, signalOf } from '../provider.ts';
import { tokensIn } from '../reply.ts';
import { type Block, encodePrompt } from './request.ts';
import { StreamReader } from './response.ts';
import { vendors } from './vendors.ts';

const transcribeAudio = 'Write down what is said in this recording, in its own language. Output only those words.';

function fromSdk(error: unknown): unknown {
  if (!APICallError.isInstance(error) || (error.statusCode ?? 0) < 300) return error;
  return new ProviderError(error.responseBody || error.message, error.statusCode, error.responseHeaders);
}

export async function sdkProvider(type: keyof typeof vendors, config: ProviderConfig): Promise<Provider> {
  const vendor = vendors[type];
  const settings = { baseURL: config.baseUrl, apiKey: config.apiKey, headers: config.headers, fetch: boundedFetch };
  const modelFor = await vendor.load(settings);

  async function stream(
    modelId: string,
    options: LanguageModelV3CallOptions,
    attempt: Attempt,
    onText?: (text: string) => void,
  ): Promise<RawReply & { blocks: Block[] }> {
    const reader = new StreamReader();
    try {
      const result = await modelFor(modelId).doStream({
        ...options,
        abortSignal: signalOf(attempt),
        includeRawChunks: true,
      });
      return { ...(await reader.read(result.stream, attempt, onText)), blocks: reader.blocks };
    } catch (error) {
      throw fromSdk(error);
    }
  }

  const generate: Provider['generate'] = async (target, prompt, attempt) => {
    const { model, modelId } = target;
    const { prefix, ...encoded } = await encodePrompt(model, prompt, vendor);
    const providerOptions = vendor.options(modelId, prompt.effort);
    // The SDK knows Claude's limits, and would hold any other model to 4,096 tokens.
    const isGuest = type === 'anthropic' && !modelId.includes('claude-');
    const maxOutputTokens = prompt.maxOutputTokens ?? (isGuest ? outputLimit(target) : undefined);
    const options = { ...encoded, providerOptions, maxOutputTokens };
    const { blocks, ...raw } = await stream(modelId, options, attempt, prompt.onText);
    const isPlain = blocks.every((block) => !block.options);
    return isPlain ? raw : { ...raw, replay: { model, prefix: prefix.hash(), blocks } as Json };
  };

  const openAi = compatibleProvider({ ...config, baseUrl: config.baseUrl ?? 'https://api.openai.com/v1' });
  const transcribers: Record<typeof type, Provider['transcribe']> = {
    anthropic: undefined,
    openai: openAi.transcribe,
    // Gemini has no endpoint for it, but hears audio in a prompt.
    async google({ modelId }, { content, mediaType }, attempt) {
      const parts = [
        { type: 'text', text: transcribeAudio } as const,
        { type: 'file', mediaType, data: content } as const,
      ];
      const { text, usage } = await stream(modelId, { prompt: [{ role: 'user', content: parts }] }, attempt);
      return { text, usage: usage && { ...usage, audioTokens: Math.max(usage.input - tokensIn(transcribeAudio), 0) } };
    },
  };

  const embedders: Record<typeof type, Provider['embed']> = {
    anthropic: undefined,
    openai: openAi.embed,
    async google({ modelId }, texts, attempt) {
      const model = (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings).embedding(modelId);
      try {
        return { vectors: (await model.doEmbed({ values: [...texts], abortSignal: signalOf(attempt) })).embeddings };
      } catch (error) {
        throw fromSdk(error);
      }
    },
  };

  return { generate, transcribe: transcribers[type], embed: embedders[type] };
}
