import type { Setting } from '../../config/settings/setting.ts';
import { list } from '../../config/settings/value-types.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { webTexts as texts } from './texts.ts';

/** No wildcards: `10.*` would also match `10.example.com`, which anyone can point anywhere. */
function readHost(entry: string): { hostname: string; port?: string } | undefined {
  const [, name, port] = /^(?:https?:\/\/)?([^\s/*:@]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/i.exec(entry) ?? [];
  const hostname = name && URL.parse(`http://${name}`)?.hostname;
  return hostname ? { hostname, port } : undefined;
}

export function isAmong(url: URL, hosts: readonly string[]): boolean {
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  return hosts.map(readHost).some((host) => host?.hostname === url.hostname && (host.port ?? port) === port);
}

export const privateHosts: Setting<readonly string[]> = {
  key: 'web.privateHosts',
  type: list,
  default: [],
  appliesTo: 'all',
  help: texts.privateHosts,
  check(hosts) {
    const wrong = hosts.find((entry) => !readHost(entry));
    if (wrong) throw new UserError(texts.notHost(oneLine(wrong)));
  },
};
