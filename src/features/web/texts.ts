import type { Text } from '../../util/text.ts';

export const webTexts = {
  privateHosts: {
    en: 'Private or local hosts that web_fetch may read, each as HOST or HOST:PORT',
    zh: '允许 web_fetch 读取的内网或本机主机，每项写作 HOST 或 HOST:PORT',
  },
  notHost: (entry: string): Text => ({
    en: `"${entry}" is not a host. Give each in full, with no wildcard or path, such as wiki.lan or 10.0.0.5:8080.`,
    zh: `“${entry}”不是主机名。请写完整，不带通配符或路径，例如 wiki.lan 或 10.0.0.5:8080。`,
  }),
};
