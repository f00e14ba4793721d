// Ollama, llama.cpp and LM Studio run a model with a context of their own choosing, which only their own APIs tell.
import type { ModelFacts, ProviderConfig } from '../model.ts';
import { askServer } from './ask-server.ts';
import { includes, type ListedModel, tokenCount } from './listing.ts';

/** Ollama takes the memory for a whole context at once, so a model's full length could exhaust the machine. */
const usualOllamaContext = 32_768;

interface OllamaModel {
  parameters: string;
  model_info: Record<string, unknown>;
  capabilities: unknown;
  remote_host: string;
}

async function fromOllama(config: ProviderConfig, { id }: ListedModel): Promise<ModelFacts | undefined> {
  const shown = await askServer<OllamaModel>(config, '/api/show', { model: id });
  if (!shown?.model_info) return undefined;
  const { model_info: info, parameters = '', capabilities } = shown;
  const longest = tokenCount(info[`${info['general.architecture']}.context_length`]) ?? usualOllamaContext;
  const running = await askServer<{ models: { name?: string; context_length?: number }[] }>(config, '/api/ps');
  const loaded = tokenCount(running?.models?.find(({ name }) => name === id)?.context_length) ?? 0;
  const inModelfile = tokenCount(Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1]));
  const wanted = shown.remote_host ? longest : (inModelfile ?? Math.max(loaded, usualOllamaContext));
  return {
    server: 'ollama',
    contextTokens: Math.min(longest, wanted),
    callsTools: includes(capabilities, 'tools'),
    seesImages: includes(capabilities, 'vision'),
  };
}

interface LlamaProps {
  default_generation_settings: { n_ctx?: number };
  modalities: { vision?: boolean };
}

async function fromLlamaCpp(config: ProviderConfig, { id }: ListedModel): Promise<ModelFacts | undefined> {
  const props = await askServer<LlamaProps>(config, `/props?model=${encodeURIComponent(id)}`);
  const contextTokens = tokenCount(props?.default_generation_settings?.n_ctx);
  return contextTokens ? { contextTokens, seesImages: props?.modalities?.vision } : undefined;
}

interface StudioModel {
  id?: string;
  type?: string;
  loaded_context_length?: number;
}

async function fromLmStudio(config: ProviderConfig, { id }: ListedModel): Promise<ModelFacts | undefined> {
  const answer = await askServer<{ data: StudioModel[] }>(config, '/api/v0/models');
  const model = Array.isArray(answer?.data) ? answer.data.find((each) => each.id === id) : undefined;
  if (!model) return undefined;
  // The context of a model that is not loaded is decided when it loads.
  const contextTokens = tokenCount(model.loaded_context_length);
  return { server: 'lm-studio', contextTokens, seesImages: model.type === 'vlm' };
}

export async function askLocalServer(config: ProviderConfig, listed: ListedModel): Promise<ModelFacts | undefined> {
  if (listed.owner === 'llamacpp') return fromLlamaCpp(config, listed);
  // Every name in Ollama's list has a tag.
  const ollama = listed.id.includes(':') ? await fromOllama(config, listed) : undefined;
  return ollama ?? (listed.owner === 'organization_owner' ? fromLmStudio(config, listed) : undefined);
}
