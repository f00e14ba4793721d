// Checks what a provider answered to a request for embeddings.
import type { Embeddings } from './model.ts';
import { ProviderError, type RawEmbeddings } from './provider.ts';
import { tokensIn } from './reply.ts';

const isVector = (value: unknown): value is number[] =>
  Array.isArray(value) && value.length > 0 && value.every(Number.isFinite);

export function toEmbeddings(texts: readonly string[], { vectors, tokens = 0 }: RawEmbeddings): Embeddings {
  if (vectors.length !== texts.length || !vectors.every(isVector))
    throw new ProviderError('The answer does not hold one vector for each text.', 200);
  const input = tokens > 0 ? Math.ceil(tokens) : tokensIn(texts.join(''));
  return { vectors, usage: { input, output: 0, cacheRead: 0, cacheWrite: 0 } };
}
