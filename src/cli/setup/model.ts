import type { ConfigFile } from '../../config/config.ts';
import { endpointOf, type KnownProvider, knownProviders } from '../../config/known-providers.ts';
import { findListed, listModels } from '../../model/facts/listing.ts';
import type { ProviderConfig } from '../../model/model.ts';
import { splitModel } from '../../model/models.ts';
import { model as modelSetting } from '../../session/settings.ts';
import { tryModel } from '../doctor/services.ts';
import {
  type Answer,
  askAddress,
  askSecret,
  askText,
  askUntilItWorks,
  choose,
  confirm,
  passes,
  saveSecret,
  search,
} from './ask.ts';

const anyServer: KnownProvider = {
  id: 'local',
  name: 'Ollama, or any OpenAI-compatible server',
  variables: ['LOCAL_API_KEY'],
  config: { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:11434/v1' },
  defaultModel: '',
};

const currentModel = ({ values }: ConfigFile): string => String(values.settings[modelSetting.key] ?? '');

/** A key that the config holds is offered again only for the address that it was given for. */
async function askProvider(known: KnownProvider, before: ProviderConfig | undefined): Promise<ProviderConfig> {
  let provider = before ?? endpointOf(known, process.env);
  if (known === anyServer) {
    const typed = (await askAddress("The server's address", provider.baseUrl ?? '')).replace(
      /\/chat\/completions$/,
      '',
    );
    const baseUrl = new URL(typed).pathname === '/' ? `${typed}/v1` : typed;
    if (baseUrl !== provider.baseUrl) provider = { ...known.config, baseUrl };
  }
  const variable = known.variables.find((name) => known !== anyServer && process.env[name]?.trim());
  const whenEmpty = provider.apiKey ? 'keeps the present one' : variable ? `takes ${variable}` : undefined;
  const typed = await askSecret('API key', whenEmpty ?? (known === anyServer ? 'for none' : undefined));
  return { ...provider, apiKey: typed || provider.apiKey || process.env[variable ?? '']?.trim() };
}

async function askModelId(provider: ProviderConfig, usual: string): Promise<string> {
  // The check that follows explains a server that cannot be reached.
  const listed = await listModels(provider).catch(() => []);
  const ids = listed.filter(({ callsTools }) => callsTools !== false).map(({ id }) => id);
  if (ids.length > 0) return search('Model', findListed(listed, usual) ? [...new Set([usual, ...ids])] : ids);
  return askText('Model', usual, (typed) =>
    /^\S+$/.test(typed) ? undefined : 'Give its id as the server lists it, such as qwen3:8b',
  );
}

async function askModel(config: ConfigFile, tried: Map<string, ProviderConfig>): Promise<Answer | undefined> {
  const offered = [...knownProviders, anyServer];
  const current = splitModel(currentModel(config));
  const labels = Object.fromEntries(offered.map(({ id, name }) => [id, { label: name }]));
  const choices = { ...labels, later: { label: 'Skip this step' } };
  const id = await choose<string>(
    'Which provider runs the model?',
    choices,
    [...tried.keys()].at(-1) ?? current.providerId,
  );
  const known = offered.find((each) => each.id === id);
  if (!known) return undefined;

  const provider = await askProvider(known, tried.get(id) ?? config.values.providers[id]);
  tried.delete(id);
  tried.set(id, provider);
  const usual = current.providerId === id ? current.modelId : known.defaultModel;
  const model = `${id}/${await askModelId(provider, usual)}`;
  return {
    secret: provider.apiKey ?? '',
    check: () => tryModel({ [id]: provider }, model),
    async save() {
      await saveProvider(config, known, provider);
      await config.setSetting(modelSetting.key, model);
    },
  };
}

/** Writes only what differs, so that the provider's other keys and their references stay. */
async function saveProvider(config: ConfigFile, known: KnownProvider, provider: ProviderConfig): Promise<void> {
  const { type, baseUrl, apiKey } = provider;
  const key = ['providers', known.id];
  const written = config.has(key) ? config.values.providers[known.id] : undefined;
  const isSameServer = written?.type === type && written.baseUrl === baseUrl;
  if (!isSameServer) await config.set(key, baseUrl ? { type, baseUrl } : { type });
  if (apiKey && !(isSameServer && written.apiKey === apiKey))
    await config.set([...key, 'apiKey'], await saveSecret(config, known.variables[0] ?? '', apiKey));
}

export async function setUpModel(config: ConfigFile): Promise<void> {
  const current = currentModel(config);
  const works = current && (await passes(() => tryModel(config.values.providers, current), config.secrets));
  // A provider that was only found in the environment would be gone once Errand runs as a service.
  const isWritten = config.has(['providers', splitModel(current).providerId]);
  if (current && isWritten && (await confirm(`Keep the model ${current}?`, Boolean(works)))) return;
  const tried = new Map<string, ProviderConfig>();
  await askUntilItWorks(() => askModel(config, tried));
}
