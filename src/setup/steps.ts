// The steps of set-up, whoever asks the questions: how a set of answers is tried, and what it writes.
import type { AdapterConfigs, AdapterName } from '../config/adapters.ts';
import type { ConfigFile, SearchConfig } from '../config/config.ts';
import { escapeReferences } from '../config/env.ts';
import type { KnownProvider } from '../config/known-providers.ts';
import { type Answers, type Edit, editsFor, type Offer, sectionWith } from '../config/platform-setups.ts';
import { findListed, listModels } from '../model/facts/listing.ts';
import type { ProviderConfig } from '../model/model.ts';
import { model as modelSetting } from '../session/settings.ts';
import type { Check, Finding } from './finding.ts';
import type { NewSecrets } from './secrets.ts';
import { tryAdapter, tryModel, trySearch } from './services.ts';

export interface Step {
  check: Check;
  set: Edit[];
}

export const anyServer: KnownProvider = {
  id: 'local',
  name: 'Ollama, or any OpenAI-compatible server',
  variables: ['LOCAL_API_KEY'],
  config: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:11434/v1' },
  defaultModel: '',
};

export const currentModel = ({ values }: ConfigFile): string => String(values.settings[modelSetting.key] ?? '');

/** The models that a server lists and that can call tools, with the usual one first. */
export async function modelsAt(provider: ProviderConfig, usual = ''): Promise<string[]> {
  // The step's check explains a server that cannot be reached.
  const listed = await listModels(provider).catch(() => []);
  const ids = listed.filter(({ callsTools }) => callsTools !== false).map(({ id }) => id);
  return ids.length > 0 && usual && findListed(listed, usual) ? [...new Set([usual, ...ids])] : ids;
}

interface ModelAnswers {
  known: KnownProvider;
  provider: ProviderConfig;
  modelId: string;
  /** Whether it becomes the bot's model, besides being tried. */
  isMain: boolean;
}

/** Writes only what differs, so that the provider's other keys and their references stay. */
export function modelStep(config: ConfigFile, secrets: NewSecrets, answers: ModelAnswers): Step {
  const { known, provider, modelId, isMain } = answers;
  const { type, baseUrl, apiKey } = provider;
  const model = `${known.id}/${modelId}`;
  const key = ['providers', known.id];
  const written = config.has(key) ? config.values.providers[known.id] : undefined;
  const isSameServer = written?.type === type && written.baseUrl === baseUrl;
  const set: Edit[] = isSameServer ? [] : [{ key, value: escapeReferences(baseUrl ? { type, baseUrl } : { type }) }];
  if (apiKey && !(isSameServer && written.apiKey === apiKey))
    set.push({ key: [...key, 'apiKey'], value: secrets.keep(known.variables[0] ?? '', apiKey) });
  if (isMain) set.push({ key: ['settings', modelSetting.key], value: escapeReferences(model) });
  return { set, check: () => tryModel({ [known.id]: provider }, model) };
}

export function tryPlatform({ values, dir }: ConfigFile, offer: Offer, answers: Answers = {}): Promise<Finding[]> {
  return tryAdapter(offer.adapter, sectionWith(values, offer, answers) as AdapterConfigs[AdapterName], dir);
}

export function platformStep(config: ConfigFile, secrets: NewSecrets, offer: Offer, answers: Answers): Step {
  const written = escapeReferences(answers) as Answers;
  for (const { key, variable } of offer.questions)
    if (variable && answers[key]) written[key] = secrets.keep(variable, answers[key]);
  return { set: editsFor(config.values, offer, written), check: () => tryPlatform(config, offer, answers) };
}

export function searchStep(secrets: NewSecrets, search: SearchConfig): Step {
  const apiKey = search.type === 'brave' && { apiKey: secrets.keep('BRAVE_API_KEY', search.apiKey) };
  const value = { ...(escapeReferences(search) as SearchConfig), ...apiKey };
  return { set: [{ key: ['search'], value }], check: () => trySearch(search) };
}
