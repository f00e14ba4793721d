// Providers, the model and MCP servers.
import { knownProviders } from '../../config/known-providers.ts';
import { secretsInServer } from '../../config/secrets.ts';
import { UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { literal, type Plan } from './plan.ts';
import { allowsAllOf } from './rights.ts';
import { at, type Source, sectionOf, textIn, textsOf } from './source.ts';

const types: Record<string, string> = {
  'openai-completions': 'openai-compatible',
  ollama: 'openai-compatible',
  'openai-responses': 'openai',
  'anthropic-messages': 'anthropic',
  'google-generative-ai': 'google',
};

interface Carrier {
  one(name: string, value: unknown): string;
  all(values: unknown): Json;
}

/** Whatever was a reference, or looks like a secret, goes to `.env`. */
function carrierFor(source: Source, plan: Plan, id: string, written: unknown): Carrier {
  const { baseUrl, ...entry } = sectionOf(written);
  const secrets = secretsInServer({ url: baseUrl, ...entry });
  const one = (name: string, value: unknown): string => {
    const text = textIn(source, value);
    const isSecret = text !== String(value) || secrets.some((secret) => text.includes(secret));
    return isSecret ? plan.secrets.keep(`${id}_${name}`, text) : literal(text);
  };
  const all = (values: unknown): Json =>
    Object.fromEntries(Object.entries(sectionOf(values)).map(([name, value]) => [name, one(name, value)]));
  return { one, all };
}

function providerFrom(source: Source, plan: Plan, id: string, written: unknown): Json {
  const { api, baseUrl, apiKey, headers } = sectionOf(written);
  const { one, all } = carrierFor(source, plan, id, written);
  const known = knownProviders.find((each) => each.id === id);
  const type = api ? types[String(api)] : (known?.config.type ?? 'openai-compatible');
  if (!type) throw new UserError(`Errand does not speak ${api}`);
  const address = baseUrl ? one('URL', baseUrl).replace(/\/$/, '') : known?.config.baseUrl;
  const lacksVersion = (api === 'ollama' || type === 'anthropic') && !/\/v1$|\}$/.test(address ?? '');
  // A key may also be given as the bare name of its variable.
  const named = [apiKey ?? known?.variables ?? []].flat().map((name) => source.env[String(name)]);
  const key = named.find(Boolean) ?? apiKey;
  return {
    type,
    ...(address && { baseUrl: lacksVersion ? `${address}/v1` : address }),
    ...(key ? { apiKey: plan.secrets.keep(`${id}_API_KEY`, textIn(source, key)) } : {}),
    ...(headers ? { headers: all(headers) } : {}),
  };
}

export async function planModels(source: Source, plan: Plan): Promise<void> {
  const keyed = knownProviders.filter(({ variables }) => variables.some((name) => source.env[name]));
  const providers = {
    ...Object.fromEntries(keyed.map(({ id }) => [id, {}])),
    ...sectionOf(at(source.config, 'models', 'providers')),
  };
  for (const [id, written] of Object.entries(providers))
    await plan.bring(`The provider ${id}`, () => plan.add(['providers', id], providerFrom(source, plan, id, written)));
  const { model, userTimezone } = source.agent;
  const settings = {
    model: typeof model === 'string' ? model : at(model, 'primary'),
    fallbackModels: textsOf(at(model, 'fallbacks')).join(','),
    timezone: userTimezone,
  };
  for (const [key, value] of Object.entries(settings))
    if (value)
      await plan.bring(`The setting ${key} (${value})`, () => plan.add(['settings', key], literal(String(value))));
}

export async function planServers(source: Source, plan: Plan): Promise<void> {
  for (const [id, written] of Object.entries(sectionOf(at(source.config, 'mcp', 'servers')))) {
    const { command, args, env, cwd, url, transport, headers, toolFilter, enabled, ...rest } = sectionOf(written);
    const { include, exclude } = sectionOf(toolFilter);
    const isOff = enabled === false || !allowsAllOf(source, id);
    const { one, all } = carrierFor(source, plan, id, written);
    await plan.bring(
      `The MCP server ${id}${isOff ? ', disabled since it was off or a tool policy limited it' : ''}`,
      () => {
        if (at(rest, 'oauth', 'identity') === 'per-requester') throw new UserError('Errand has one sign-in for all');
        const way: Record<string, Json> = url
          ? {
              type: transport === 'sse' ? 'sse' : 'http',
              url: one('URL', url),
              headers: all(headers),
            }
          : {
              command: one('COMMAND', command ?? ''),
              args: textsOf(args).map((each, index) => one(`ARGUMENT_${index}`, each)),
              env: all(env),
              ...(cwd ? { cwd: one('FOLDER', cwd) } : {}),
            };
        plan.add(['mcpServers', id], {
          ...way,
          ...(include ? { includeTools: textsOf(include) } : {}),
          ...(exclude ? { excludeTools: textsOf(exclude) } : {}),
          ...(isOff && { disabled: true }),
        });
      },
    );
    if (Object.keys(rest).length > 0) plan.leaves.push(`Of the MCP server ${id}: ${Object.keys(rest).join(', ')}`);
  }
}
