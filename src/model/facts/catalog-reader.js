// The thread that holds the data of genai-prices, which takes megabytes and would otherwise stay in memory.
import { parentPort } from 'node:worker_threads';
import { calcPrice } from '@pydantic/genai-prices';

parentPort?.on('message', (/** @type {import('./catalog.ts').CatalogQuery} */ { modelId, providerApiUrl, now }) => {
  const timestamp = new Date(now ?? Date.now());
  // Behind a gateway, only the model's name says whose it is.
  const found = calcPrice({}, modelId, { providerApiUrl, timestamp }) ?? calcPrice({}, modelId, { timestamp });
  if (!found) return parentPort?.postMessage(undefined);
  const { prices, context_window: contextTokens } = found.model;
  const byTimeOfDay = Array.isArray(prices) && prices.some(({ constraint }) => constraint?.type === 'time_of_date');
  parentPort?.postMessage({ contextTokens, rates: found.model_price, byTimeOfDay });
});
