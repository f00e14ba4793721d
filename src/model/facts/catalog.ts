// Looks a model up in the data of genai-prices, for providers that say nothing about their models.
import { askThread, startThread } from '../../util/isolation.ts';

const longestLookupMs = 20_000;

export type Rate = number | { base: number; tiers: { start: number; price: number }[] };

/** Dollars by the catalog's name for a unit, such as `input_mtok` for a million input tokens. */
export type Rates = Record<string, Rate | undefined>;

export interface CatalogQuery {
  providerApiUrl: string;
  modelId: string;
  now?: number;
}

export interface CatalogEntry {
  contextTokens?: number;
  /** Those that hold at the time of the query. */
  rates: Rates;
  byTimeOfDay: boolean;
}

export async function lookUp(query: CatalogQuery): Promise<CatalogEntry | undefined> {
  const thread = startThread(new URL('./catalog-reader.js', import.meta.url));
  try {
    return await askThread(thread, query, AbortSignal.timeout(longestLookupMs));
  } finally {
    void thread.terminate();
  }
}

export async function contextInCatalog(providerApiUrl: string, modelId: string): Promise<number | undefined> {
  return (await lookUp({ providerApiUrl, modelId }))?.contextTokens;
}
