import type { ConfigFile } from '../../config/config.ts';
import { endpointOf, type KnownProvider, knownProviders } from '../../config/known-providers.ts';
import type { ProviderConfig } from '../../model/model.ts';
import { splitModel } from '../../model/models.ts';
import type { NewSecrets } from '../../setup/secrets.ts';
import { anyServer, currentModel, modelStep, modelsAt } from '../../setup/steps.ts';
import { modelServerAt } from '../../setup/typed.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import {
  addressAt,
  FieldError,
  type Item,
  nameField,
  newName,
  type Part,
  type Plan,
  removalOf,
  secretField,
  secretNeededAgain,
  type Values,
  yesOrNo,
} from './item.ts';
import type { Field } from './shapes.ts';

const texts = {
  anyServer: { en: anyServer.name, zh: 'Ollama 或其他兼容 OpenAI 的服务' },
  address: { en: "The server's address", zh: '服务器地址' },
  key: { en: 'API key', zh: 'API 密钥' },
  model: { en: 'Model', zh: '模型' },
  modelHint: { en: "Leave it empty to choose from the server's list.", zh: '留空则从服务器的列表中选择。' },
  pick: { en: "Choose one of the server's models.", zh: '请从服务器的模型中选择一个。' },
  noList: {
    en: "The server listed no models. Check its address and key, or give the model's id, such as qwen3:8b.",
    zh: '服务器没有列出模型。请检查地址和密钥，或直接填写模型 ID，例如 qwen3:8b。',
  },
  isMain: { en: "Make it the bot's model", zh: '设为机器人的模型' },
  main: (model: string): Text => ({ en: `Runs the bot's model, ${model}`, zh: `提供机器人当前的模型 ${model}` }),
  inUse: {
    en: "The bot's model comes from this provider. Make another one its model first.",
    zh: '机器人当前的模型来自这个服务商。请先改用其他模型。',
  },
};

const mainProvider = (config: ConfigFile): string => splitModel(currentModel(config)).providerId;

/** A provider that was only found in the environment is gone once the file names any other. */
const hasLastingModel = (config: ConfigFile): boolean => config.has(['providers', mainProvider(config)]);

function fieldsFor(config: ConfigFile, known: KnownProvider, before?: ProviderConfig): Field[] {
  const isMain = before !== undefined && mainProvider(config) === known.id;
  const hasAddress = !knownProviders.includes(known) && known.config.baseUrl !== undefined;
  const key = secretField('apiKey', texts.key, Boolean(before?.apiKey));
  const usual = isMain ? splitModel(currentModel(config)).modelId : known.defaultModel;
  return [
    ...(hasAddress ? [{ key: 'baseUrl', label: texts.address, value: known.config.baseUrl }] : []),
    { ...key, optional: key.optional || hasAddress },
    { key: 'model', label: texts.model, value: usual, hint: texts.modelHint, optional: true },
    ...(hasLastingModel(config) && !isMain ? [yesOrNo('isMain', texts.isMain, false)] : []),
  ];
}

async function planFor(config: ConfigFile, known: KnownProvider, values: Values, secrets: NewSecrets): Promise<Plan> {
  const before = config.values.providers[known.id];
  let provider = before ?? endpointOf(known, knownProviders.includes(known) ? process.env : {});
  if (values.baseUrl && values.baseUrl !== provider.baseUrl) {
    const baseUrl = modelServerAt(addressAt(values, 'baseUrl'));
    if (baseUrl !== provider.baseUrl && provider.apiKey && !values.apiKey) throw secretNeededAgain('apiKey');
    if (baseUrl !== provider.baseUrl) provider = { type: provider.type, baseUrl };
  }
  provider = { ...provider, apiKey: values.apiKey ?? provider.apiKey };
  if (!values.model) {
    const listed = await modelsAt(provider);
    throw new FieldError('model', listed.length > 0 ? texts.pick : texts.noList, listed);
  }
  return modelStep(config, secrets, { known, provider, modelId: values.model, isMain: values.isMain !== 'no' });
}

const ownServer = (id: string, config: ProviderConfig): KnownProvider => ({
  ...anyServer,
  id,
  config,
  variables: [`${id}_API_KEY`],
});

function present(config: ConfigFile, id: string, provider: ProviderConfig): Item {
  const isVendor = ({ id: each, config: usual }: KnownProvider): boolean =>
    each === id && usual.baseUrl === provider.baseUrl;
  const known = knownProviders.find(isVendor) ?? ownServer(id, provider);
  const key = ['providers', id];
  const isMain = mainProvider(config) === id;
  const refuse = (): never => {
    throw new UserError(texts.inUse);
  };
  return {
    id,
    key,
    title: id,
    detail: isMain ? texts.main(currentModel(config)) : (provider.baseUrl ?? known.name),
    fields: fieldsFor(config, known, provider),
    plan: (values, secrets) => planFor(config, known, values, secrets),
    remove: isMain ? refuse : removalOf(config, key),
  };
}

export const models: Part = ({ config }) => {
  const { providers } = config.values;
  const taken = [...Object.keys(providers), ...knownProviders.map(({ id }) => id)];
  return [
    ...Object.entries(providers).map(([id, provider]) => present(config, id, provider)),
    ...knownProviders
      .filter(({ id }) => !providers[id])
      .map(
        (known): Item => ({
          id: `new/${known.id}`,
          isNew: true,
          title: known.name,
          fields: fieldsFor(config, known),
          plan: (values, secrets) => planFor(config, known, values, secrets),
        }),
      ),
    {
      id: 'new/server',
      isNew: true,
      title: texts.anyServer,
      fields: [
        { ...nameField('gateway'), value: providers[anyServer.id] ? undefined : anyServer.id },
        ...fieldsFor(config, anyServer),
      ],
      plan: (values, secrets) =>
        planFor(config, ownServer(newName(values.name, taken), anyServer.config), values, secrets),
    },
  ];
};
