// The vendors that work from an API key alone, and the short names of their models.
import type { Models, ProviderConfig } from '../model/model.ts';
import type { Config, ConfigFile } from './config.ts';
import type { Env } from './env.ts';

export interface KnownProvider {
  id: string;
  name: string;
  /** The variables that usually hold its key. */
  variables: readonly string[];
  config: ProviderConfig;
  defaultModel: string;
}

function compatible(name: string, baseUrl: string, defaultModel: string): KnownProvider {
  const id = name.toLowerCase();
  return {
    id,
    name,
    variables: [`${id.toUpperCase()}_API_KEY`],
    config: { type: 'openai-compatible', baseUrl },
    defaultModel,
  };
}

/** In order of preference. */
export const knownProviders: readonly KnownProvider[] = [
  {
    id: 'anthropic',
    name: 'Anthropic',
    variables: ['ANTHROPIC_API_KEY'],
    config: { type: 'anthropic' },
    defaultModel: 'claude-sonnet-5-5',
  },
  { id: 'openai', name: 'OpenAI', variables: ['OPENAI_API_KEY'], config: { type: 'openai' }, defaultModel: 'gpt-5.5' },
  {
    id: 'google',
    name: 'Google',
    variables: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
    config: { type: 'google' },
    defaultModel: 'gemini-flash-latest',
  },
  compatible('OpenRouter', 'https://openrouter.ai/api/v1', 'openrouter/auto'),
  compatible('DeepSeek', 'https://api.deepseek.com/v1', 'deepseek-flash'),
  compatible('Mistral', 'https://api.mistral.ai/v1', 'mistral-medium-latest'),
  compatible('Groq', 'https://api.groq.com/openai/v1', 'openai/gpt-oss-120b'),
];

/** A key that was meant for a proxy must go to that proxy, as it would with the vendor's own client. */
export function endpointOf({ id, config }: KnownProvider, env: Env): ProviderConfig {
  const proxy = env[`${id.toUpperCase()}_BASE_URL`]?.trim().replace(/\/$/, '');
  if (!proxy) return config;
  if (config.type === 'anthropic') return { ...config, baseUrl: `${proxy.replace(/\/v1$/, '')}/v1` };
  return { type: config.type === 'openai' ? 'openai-compatible' : config.type, baseUrl: proxy };
}

/** A config that names no provider gets those whose keys are in the environment, and the first one's model. */
export function withProvidersFrom(env: Env, config: Config): Config {
  if (Object.keys(config.providers).length > 0) return config;
  const found = knownProviders.flatMap((known) => {
    const apiKey = known.variables.map((name) => env[name]?.trim()).find(Boolean);
    return apiKey ? [{ ...known, config: { ...endpointOf(known, env), apiKey } }] : [];
  });
  const [first] = found;
  if (!first) return config;
  return {
    ...config,
    providers: Object.fromEntries(found.map((known) => [known.id, known.config])),
    settings: { model: `${first.id}/${first.defaultModel}`, ...config.settings },
  };
}

export const opus = 'claude-opus-5-5';
const presets = new Map([
  ['haiku', 'claude-haiku-5-5'],
  ['sonnet', 'claude-sonnet-5-5'],
  ['opus', opus],
  ['fable', 'claude-fable-5-2'],
]);

/** What a short name stands for, or else the name itself. Anthropic's own model ids need no provider either. */
export function unalias({ config, models }: { config: ConfigFile; models: Models }, name: string): string {
  const short = name.toLowerCase();
  const mapped = Object.entries(config.values.modelAliases).find(([alias]) => alias.toLowerCase() === short);
  if (mapped) return mapped[1];
  const anthropic = Object.keys(models.providers).find((id) => models.providers[id]?.type === 'anthropic');
  const modelId = presets.get(short) ?? (/^claude-[^/]+$/.test(short) ? short : undefined);
  return anthropic && modelId ? `${anthropic}/${modelId}` : name;
}
