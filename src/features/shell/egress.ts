// Connects a sandbox that has no network to a proxy of its own.
import { mkdtemp, readFile, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { proxyEnvironment } from '../../util/proxies.ts';
import { type Doorkeeper, serveProxy } from './proxy.ts';
import type { Binding } from './sandbox.ts';

/** Far from the ports that a command's own servers are likely to take. */
const port = 61_080;
const inside = { node: '/run/errand/bin/node', libraries: '/run/errand/lib', folder: '/run/errand/proxy' };

/** The substitution ends when the bridge listens. If the bridge cannot start, the command runs with no way out. */
const withBridge = `: "$(${inside.node} --input-type=module -e "$1" ${port} ${inside.folder}/socket 2>/dev/null &)"; shift; exec "$@"`;

export interface Egress {
  /** Goes before the command. */
  argv: string[];
  env: NodeJS.ProcessEnv;
  bindings: Binding[];
  close(): Promise<void>;
}

export async function openEgress(keeper: Doorkeeper): Promise<Egress> {
  const bridge = await readFile(new URL('./bridge.js', import.meta.url), 'utf8');
  const { variables } = process.config;
  const node = await realpath(process.execPath);
  // A shared build of Node, such as conda's, loads its libraries from the `lib` beside its `bin`.
  const libraries =
    'node_shared' in variables && variables.node_shared ? await realpath(join(node, '../../lib')) : undefined;
  // A socket's path may have only about 100 bytes, which the data folder's could exceed.
  const folder = await realpath(await mkdtemp(join(tmpdir(), 'errand-')));
  const remove = (): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});
  const stop = await serveProxy(join(folder, 'socket'), keeper).catch(async (error) => {
    await remove();
    throw error;
  });
  const proxy = new URL(`http://127.0.0.1:${port}`);
  return {
    argv: ['bash', '--norc', '-c', withBridge, 'errand-bridge', bridge],
    env: proxyEnvironment({ http: proxy, https: proxy, except: [] }),
    bindings: [
      { path: inside.node, from: node },
      ...(libraries ? [{ path: inside.libraries, from: libraries }] : []),
      { path: inside.folder, from: folder },
    ],
    close() {
      stop();
      return remove();
    },
  };
}
