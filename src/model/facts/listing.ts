// Reads a provider's list of models. Each server has its own names for what it says about them.
import type { ModelFacts, ProviderConfig } from '../model.ts';
import { askServer } from './ask-server.ts';

export interface ListedModel extends ModelFacts {
  id: string;
  aliases: string[];
  owner?: string;
}

interface Entry {
  id?: string;
  aliases?: unknown;
  owned_by?: string;
  /** OpenRouter. */
  context_length?: number;
  top_provider?: { context_length?: number; max_completion_tokens?: number };
  supported_parameters?: unknown;
  architecture?: { input_modalities?: unknown };
  /** vLLM. */
  max_model_len?: number;
  /** Groq. */
  context_window?: number;
  /** Mistral. */
  max_context_length?: number;
  capabilities?: { function_calling?: boolean; vision?: boolean };
  /** Anthropic. */
  max_input_tokens?: number;
  max_tokens?: number;
  /** Google. */
  name?: string;
  inputTokenLimit?: number;
}

export const tokenCount = (...values: unknown[]): number | undefined =>
  values.find((value): value is number => Number.isSafeInteger(value) && Number(value) > 0);

export const includes = (list: unknown, item: string): boolean | undefined =>
  Array.isArray(list) ? list.includes(item) : undefined;

function toListed(entry: Entry): ListedModel {
  const { top_provider: top, capabilities } = entry;
  return {
    id: String(entry.id ?? entry.name ?? '').replace(/^models\//, ''),
    aliases: Array.isArray(entry.aliases) ? entry.aliases.map(String) : [],
    owner: entry.owned_by,
    contextTokens: tokenCount(
      top?.context_length,
      entry.context_length,
      entry.max_model_len,
      entry.context_window,
      entry.max_context_length,
      entry.max_input_tokens,
      entry.inputTokenLimit,
    ),
    outputTokens: tokenCount(top?.max_completion_tokens, entry.max_tokens),
    callsTools: includes(entry.supported_parameters, 'tools') ?? capabilities?.function_calling,
    seesImages: includes(entry.architecture?.input_modalities, 'image') ?? capabilities?.vision,
    ...(top && { server: 'openrouter' }),
  };
}

/** Without these, the vendors give only a first page. */
const paths: Partial<Record<ProviderConfig['type'], string>> = {
  anthropic: 'models?limit=1000',
  google: 'models?pageSize=1000',
};

/** Empty if the server keeps no list. */
export async function listModels(config: ProviderConfig): Promise<ListedModel[]> {
  const answer = await askServer<{ data: unknown; models: unknown }>(config, paths[config.type] ?? 'models');
  const entries: unknown[] = [answer?.data, answer?.models, answer].find(Array.isArray) ?? [];
  return entries.map((entry) => toListed(Object(entry))).filter(({ id }) => /^[!-~\p{L}]{1,200}$/u.test(id));
}

/** Servers also take names that they do not list: without a date or `:latest`, or with OpenRouter's `:nitro`. */
export function findListed(listed: readonly ListedModel[], modelId: string): ListedModel | undefined {
  const bare = (id: string): string => id.replace(/^models\/|([:-]latest|-\d{8})$/g, '').toLowerCase();
  return (
    listed.find(({ id, aliases }) => id === modelId || aliases.includes(modelId)) ??
    listed.find(({ id }) => bare(id) === bare(modelId)) ??
    listed.find(({ id, server }) => server === 'openrouter' && id === modelId.replace(/[:@].*/, '')) ??
    // With one model, llama.cpp answers to any name.
    (listed.length === 1 && listed[0]?.owner === 'llamacpp' ? listed[0] : undefined)
  );
}
