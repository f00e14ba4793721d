// Looks a model up in the data of genai-prices, for providers that say nothing about their models.
import { askThread, startThread } from '../../util/isolation.ts';

const longestLookupMs = 20_000;

export async function contextInCatalog(providerApiUrl: string, modelId: string): Promise<number | undefined> {
  const thread = startThread(new URL('./catalog-reader.js', import.meta.url));
  try {
    return await askThread(thread, { modelId, providerApiUrl }, AbortSignal.timeout(longestLookupMs));
  } finally {
    void thread.terminate();
  }
}
