import type { ProviderConfig } from '../model.ts';

/** People paste the whole endpoint as often as its root. A `path` that starts with a slash lies beside `/v1`. */
export function endpointUrl(baseUrl: string, path: string): URL {
  const [, root = '', query = ''] = /^(.*?)\/*(?:chat\/completions\/*)?(\?.*)?$/s.exec(baseUrl.trim()) ?? [];
  const address = path.startsWith('/') ? root.replace(/\/v1$/, '') + path : `${root}/${path}`;
  return new URL(address + (path.includes('?') ? query.replace('?', '&') : query));
}

export function commonHeaders({ apiKey, headers }: ProviderConfig): Record<string, string> {
  const key = apiKey?.trim();
  return { 'user-agent': 'errand', ...(key && { authorization: `Bearer ${key}` }), ...headers };
}
