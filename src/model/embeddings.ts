// Checks what a provider answered to a request for embeddings.
import type { Embeddings } from './model.ts';
import { ProviderError, type RawEmbeddings } from './provider.ts';

const bytesPerToken = 4;

const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);

export function toEmbeddings(texts: readonly string[], { vectors, tokens = 0 }: RawEmbeddings): Embeddings {
  if (vectors.length !== texts.length || !vectors.every(isVector))
    throw new ProviderError('The answer does not hold one vector for each text.', 200);
  const input = Math.ceil(tokens > 0 ? tokens : Buffer.byteLength(texts.join('')) / bytesPerToken);
  return { vectors, usage: { input, output: 0, cacheRead: 0, cacheWrite: 0 } };
}
