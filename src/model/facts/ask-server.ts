// The side requests with which Errand asks a model server about itself.
import { defaultHeaders, readText, send } from '../../util/http.ts';
import { parseJson } from '../../util/json.ts';
import { commonHeaders, endpointUrl } from '../compatible/endpoint.ts';
import type { ProviderConfig } from '../model.ts';

const patienceMs = 5000;

const vendorRoots: Partial<Record<ProviderConfig['type'], string>> = {
  openai: 'https://api.openai.com/v1',
  anthropic: 'https://api.anthropic.com/v1',
  google: 'https://generativelanguage.googleapis.com/v1beta',
};

/** Anthropic's own clients add /v1, so that is how gateways publish their address. */
export const withVersion = (baseUrl: string): string => (/\/v\d+\w*\/?$/.test(baseUrl) ? baseUrl : `${baseUrl}/v1`);

export function rootOf({ type, baseUrl }: ProviderConfig): string {
  if (!baseUrl) return vendorRoots[type] ?? '';
  return type === 'anthropic' ? withVersion(baseUrl) : baseUrl;
}

/** A server on this machine, which most likely runs its models itself. */
export function isLocalServer(config: ProviderConfig): boolean {
  return config.type === 'openai-compatible' && /\/\/(localhost|127\.|\[::1\])/.test(rootOf(config));
}

export function headersFor(config: ProviderConfig): Record<string, string> {
  const { type, apiKey = '', headers } = config;
  if (type === 'anthropic') return { 'x-api-key': apiKey, 'anthropic-version': '2023-06-01', ...headers };
  return type === 'google' ? { 'x-goog-api-key': apiKey, ...headers } : commonHeaders(config);
}

/** Gives nothing if the server has no such path. Throws if it cannot answer now, so that it is asked again later. */
export async function askServer<Answer>(
  config: ProviderConfig,
  path: string,
  body?: object,
): Promise<Partial<Answer> | undefined> {
  const options = {
    method: body ? 'POST' : 'GET',
    headers: { ...defaultHeaders, 'content-type': 'application/json', ...headersFor(config) },
    signal: AbortSignal.timeout(patienceMs),
  };
  // No redirect is followed, since it would take the key to another host.
  const response = await send(endpointUrl(rootOf(config), path), options, body && Buffer.from(JSON.stringify(body)));
  const { statusCode: status = 0 } = response;
  const text = await readText(response, options.signal);
  if ([429, 502, 503, 504].includes(status)) throw new Error(`The server answered ${status}.`);
  return status < 300 ? Object(parseJson(text)) : undefined;
}
