import type { ConfigFile } from '../../config/config.ts';
import { endpointOf, type KnownProvider, knownProviders } from '../../config/known-providers.ts';
import type { ProviderConfig } from '../../model/model.ts';
import { splitModel } from '../../model/models.ts';
import type { NewSecrets } from '../../setup/secrets.ts';
import { tryModel } from '../../setup/services.ts';
import { anyServer, currentModel, modelStep, modelsAt, type Step } from '../../setup/steps.ts';
import { modelServerAt } from '../../setup/typed.ts';
import { askAddress, askSecret, askText, askUntilItWorks, choose, confirm, passes, search } from './ask.ts';

/** A key that the config holds is offered again only for the address that it was given for. */
async function askProvider(known: KnownProvider, before: ProviderConfig | undefined): Promise<ProviderConfig> {
  let provider = before ?? endpointOf(known, process.env);
  if (known === anyServer) {
    const baseUrl = modelServerAt(await askAddress("The server's address", provider.baseUrl ?? ''));
    if (baseUrl !== provider.baseUrl) provider = { ...known.config, baseUrl };
  }
  const variable = known.variables.find((name) => known !== anyServer && process.env[name]?.trim());
  const whenEmpty = provider.apiKey ? 'keeps the present one' : variable ? `takes ${variable}` : undefined;
  const typed = await askSecret('API key', whenEmpty ?? (known === anyServer ? 'for none' : undefined));
  return { ...provider, apiKey: typed || provider.apiKey || process.env[variable ?? '']?.trim() };
}

async function askModelId(provider: ProviderConfig, usual: string): Promise<string> {
  const ids = await modelsAt(provider, usual);
  if (ids.length > 0) return search('Model', ids);
  return askText('Model', usual, (typed) =>
    /^\S+$/.test(typed) ? undefined : 'Give its id as the server lists it, such as qwen3:8b',
  );
}

async function askModel(
  config: ConfigFile,
  tried: Map<string, ProviderConfig>,
  secrets: NewSecrets,
): Promise<Step | undefined> {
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
  return modelStep(config, secrets, { known, provider, modelId: await askModelId(provider, usual), isMain: true });
}

export async function setUpModel(config: ConfigFile): Promise<void> {
  const current = currentModel(config);
  const works = current && (await passes(() => tryModel(config.values.providers, current), config.secrets));
  // A provider that was only found in the environment would be gone once Errand runs as a service.
  const isWritten = config.has(['providers', splitModel(current).providerId]);
  if (current && isWritten && (await confirm(`Keep the model ${current}?`, Boolean(works)))) return;
  const tried = new Map<string, ProviderConfig>();
  await askUntilItWorks(config, (secrets) => askModel(config, tried, secrets));
}
