// discord.js has no option for its gateway's connection, and takes the class from its copy of `ws` as it loads. So this
// is imported first, even while there is no proxy, since an edit of the config may bring one.
import { createRequire } from 'node:module';
import type * as Ws from 'ws';
import { proxyAgentFor } from '../../util/proxies.ts';

const ws = ['discord.js', '@discordjs/ws'].reduce(
  (require, name) => createRequire(require.resolve(name)),
  createRequire(import.meta.url),
)('ws') as { WebSocket: typeof Ws.WebSocket };
ws.WebSocket = class extends ws.WebSocket {
  constructor(address: string, protocols?: string[], options?: Ws.ClientOptions) {
    super(address, protocols, { agent: proxyAgentFor(new URL(address)), ...options });
  }
} as typeof Ws.WebSocket;
