import type { Setting } from '../../config/settings/setting.ts';
import { list } from '../../config/settings/value-types.ts';
import { UserError } from '../../util/errors.ts';
import { portOf } from '../../util/proxies.ts';
import { oneLine } from '../../util/strings.ts';

/** No wildcards: `10.*` would also match `10.example.com`, which anyone can point anywhere. */
function readHost(entry: string): { hostname: string; port?: string } | undefined {
  const [, name, port] = /^(?:https?:\/\/)?([^\s/*:@]+|\[[\da-f:.]+\])(?::(\d+))?\/?$/i.exec(entry) ?? [];
  const hostname = name && URL.parse(`http://${name}`)?.hostname;
  return hostname ? { hostname, port } : undefined;
}

export function isAmong(url: URL, hosts: readonly string[]): boolean {
  const port = String(portOf(url));
  return hosts.map(readHost).some((host) => host?.hostname === url.hostname && (host.port ?? port) === port);
}

export const privateHosts: Setting<readonly string[]> = {
  key: 'web.privateHosts',
  type: list,
  default: [],
  appliesTo: 'all',
  help: {
    en: 'Private or local hosts that web_fetch, and commands with a grant, may reach, each as HOST or HOST:PORT',
    zh: '允许 web_fetch 和已获授权的命令访问的内网或本机主机，每项写作 HOST 或 HOST:PORT',
  },
  check(hosts) {
    const wrong = hosts.find((entry) => !readHost(entry));
    if (wrong)
      throw new UserError({
        en: `"${oneLine(wrong)}" is not a host. Give each in full, with no wildcard or path, such as wiki.lan or 10.0.0.5:8080.`,
        zh: `“${oneLine(wrong)}”不是主机名。请写完整，不带通配符或路径，例如 wiki.lan 或 10.0.0.5:8080。`,
      });
  },
};
