// All that differs between the vendors reached through the AI SDK. Each package is imported on first use.
import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import { withVersion } from '../facts/ask-server.ts';
import type { Effort } from '../model.ts';

export interface Vendor {
  load(settings: {
    baseURL?: string;
    apiKey?: string;
    headers?: Record<string, string>;
    fetch: typeof fetch;
  }): Promise<(modelId: string) => LanguageModelV3>;
  options(modelId: string, effort: Effort | undefined): SharedV3ProviderOptions;
  /** Marks the end of a prefix worth caching, where caching is not automatic. */
  cacheMark?: SharedV3ProviderOptions;
  toolDefaults?: { strict: boolean };
}

/** For models from before effort levels, which take a number of thinking tokens. */
const thinkingBudgets: Record<Effort, number> = { low: 1024, medium: 4096, high: 12_288, xhigh: 18_432, max: 24_576 };
const claudeWithBudget = /claude-(3-|[a-z]+-4(-[015])?(-\d{8}|@|$))/;

export const vendors: Record<'openai' | 'anthropic' | 'google', Vendor> = {
  openai: {
    load: async (settings) => (await import('@ai-sdk/openai')).createOpenAI(settings).responses,
    // Nothing is stored at OpenAI, so reasoning comes back encrypted and travels with the history.
    options: (_modelId, effort) => ({ openai: { store: false, reasoningEffort: effort } }),
    // Left unsaid, the Responses API makes every optional argument required.
    toolDefaults: { strict: false },
  },
  anthropic: {
    async load({ baseURL, ...settings }) {
      return (await import('@ai-sdk/anthropic')).createAnthropic({
        ...settings,
        baseURL: baseURL && withVersion(baseURL),
      });
    },
    options(modelId, effort) {
      if (!effort) return { anthropic: {} };
      const budgeted = { thinking: { type: 'enabled', budgetTokens: thinkingBudgets[effort] } };
      return { anthropic: claudeWithBudget.test(modelId) ? budgeted : { thinking: { type: 'adaptive' }, effort } };
    },
    cacheMark: { anthropic: { cacheControl: { type: 'ephemeral' } } },
  },
  google: {
    load: async (settings) => (await import('@ai-sdk/google')).createGoogleGenerativeAI(settings),
    options(modelId, effort) {
      if (!effort) return { google: {} };
      const thinkingConfig = modelId.includes('gemini-2')
        ? { thinkingBudget: thinkingBudgets[effort] }
        : { thinkingLevel: effort === 'max' ? 'xhigh' : effort };
      return { google: { thinkingConfig } };
    },
  },
};
