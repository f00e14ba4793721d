// The thread that holds the data of genai-prices, which takes megabytes and would otherwise stay in memory.
import { parentPort } from 'node:worker_threads';
import { calcPrice } from '@pydantic/genai-prices';

parentPort?.on('message', (/** @type {{ modelId: string, providerApiUrl: string }} */ { modelId, providerApiUrl }) => {
  // Behind a gateway, only the model's name says whose it is.
  const found = calcPrice({}, modelId, { providerApiUrl }) ?? calcPrice({}, modelId);
  parentPort?.postMessage(found?.model.context_window);
});
