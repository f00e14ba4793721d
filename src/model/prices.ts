// What a call costs: as the provider reports it, else by the prices in the config, else by the catalog's.
import { LRUCache } from 'lru-cache';
import { minuteMs } from '../util/time.ts';
import { isLocalServer, rootOf } from './facts/ask-server.ts';
import { type CatalogEntry, lookUp, type Rate, type Rates } from './facts/catalog.ts';
import type { Models, Price, ProviderConfig, Usage } from './model.ts';
import { splitModel } from './models.ts';

const million = 1_000_000;
const secondsPerHour = 3600;
/** Prices that depend on the time of day change on the hour or the half hour. */
const periodMs = 30 * minuteMs;
/** These cannot run on one's own machine, so a local server that has one is a gateway to its vendor. */
const hostedOnly = /^(gpt-(?!oss)|o\d|claude-|gemini-|grok-|deepseek-(chat|reasoner)|text-embedding-[3a])/;

const entries = new LRUCache<string, Promise<CatalogEntry | undefined>>({ max: 500 });

function remembered(key: string, look: () => Promise<CatalogEntry | undefined>): Promise<CatalogEntry | undefined> {
  const entry = entries.get(key) ?? look().catch(() => void entries.delete(key));
  entries.set(key, entry);
  return entry;
}

async function ratesInCatalog(config: ProviderConfig, modelId: string, now: number): Promise<Rates | undefined> {
  const providerApiUrl = rootOf(config);
  const look = (): ReturnType<typeof lookUp> => lookUp({ providerApiUrl, modelId, now });
  const key = `${providerApiUrl} ${modelId}`;
  const entry = await remembered(key, look);
  return (entry?.byTimeOfDay ? await remembered(`${key} ${Math.floor(now / periodMs)}`, look) : entry)?.rates;
}

function ratesOf({ input, output, cachedInput }: Price): Rates {
  return { input_mtok: input, output_mtok: output, cache_read_mtok: cachedInput };
}

/** A long prompt puts the whole call in a dearer tier. */
function rateAt(rate: Rate | undefined, promptTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate;
  return rate.tiers.findLast(({ start }) => promptTokens > start)?.price ?? rate.base;
}

/** Gives nothing if a rate that the call needs is missing, or if the call was not measured. */
export function costAt(rates: Rates, usage: Usage): number | undefined {
  const { input, output, cacheRead, cacheWrite, audioTokens = 0, audioSeconds } = usage;
  const rate = (name: string): number | undefined => rateAt(rates[name], input);
  const [hourly, fresh] = [rate('audio_hours'), rate('input_mtok')];
  if (hourly !== undefined && audioSeconds) return (hourly * audioSeconds) / secondsPerHour;
  const written = rate('output_mtok') ?? (output === 0 ? 0 : undefined);
  if (fresh === undefined || written === undefined) return undefined;
  if (input + output === 0) return fresh + written === 0 ? 0 : undefined;
  const dollars =
    Math.max(input - cacheRead - cacheWrite - audioTokens, 0) * fresh +
    cacheRead * (rate('cache_read_mtok') ?? fresh) +
    cacheWrite * (rate('cache_write_mtok') ?? fresh) +
    audioTokens * (rate('input_audio_mtok') ?? fresh) +
    output * written;
  return dollars / million;
}

/** In US dollars. Gives nothing if the price is unknown. */
export async function costOf(models: Models, model: string, usage: Usage, now: number): Promise<number | undefined> {
  if (usage.cost !== undefined) return usage.cost;
  const { providerId, modelId } = splitModel(model);
  const config = models.providers[providerId];
  if (!config) return undefined;
  if (config.prices && Object.hasOwn(config.prices, modelId))
    return costAt(ratesOf(config.prices[modelId] as Price), usage);
  if (config.type === 'demo') return 0;
  const { server } = models.factsOf(model);
  if (server === 'ollama' || server === 'lm-studio') return undefined;
  if (isLocalServer(config) && !hostedOnly.test(modelId)) return undefined;
  const rates = await ratesInCatalog(config, modelId, now);
  return rates && costAt(rates, usage);
}
