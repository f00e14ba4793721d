// Takes requests and WebSockets through a proxy. It is loaded only when a proxy is set.
import { type ClientRequestArgs, Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { LookupFunction, Socket } from 'node:net';
import { HttpProxyAgent } from 'http-proxy-agent';
import { LRUCache } from 'lru-cache';
import { httpFetch } from './http.ts';
import { isSecure, proxyFor } from './proxies.ts';
import { isSocks, tunnelThrough } from './tunnel.ts';

/** The same as those of Node's own agent. */
const pooled = { keepAlive: true, timeout: 5000 };
const agents = new LRUCache<string, HttpAgent>({ max: 100 });

function tunnellingAgent(proxy: URL, url: URL, lookup?: LookupFunction): HttpAgent {
  const agent = new (isSecure(url) ? HttpsAgent : HttpAgent)(lookup ? {} : pooled);
  const startTls = (agent as unknown as { createConnection(options: object): Socket }).createConnection.bind(agent);
  return Object.assign(agent, {
    createConnection(options: ClientRequestArgs, done: (error: unknown, socket?: Socket) => void): void {
      tunnelThrough(proxy, url, lookup)
        .then((socket) => (isSecure(url) ? startTls({ ...options, socket }) : socket))
        .then((socket) => done(null, socket), done);
    },
  });
}

export function agentFor(proxy: URL, url: URL, lookup?: LookupFunction): HttpAgent {
  // A pooled connection would skip `lookup`.
  if (lookup) return tunnellingAgent(proxy, url, lookup);
  // Many proxies open tunnels to port 443 only, and expect to be handed a plain request whole.
  if (url.protocol === 'http:' && !isSocks(proxy)) return new HttpProxyAgent(proxy);
  const key = `${proxy.href} ${url.origin}`;
  const agent = agents.get(key) ?? tunnellingAgent(proxy, url);
  agents.set(key, agent);
  return agent;
}

// Koishi and plugins call the global `fetch`, which takes no agent.
const directFetch = globalThis.fetch;
globalThis.fetch = (input, init) => {
  const request = input instanceof Request ? input : undefined;
  const url = URL.parse(request?.url ?? String(input));
  const isProxied = url && /^https?:$/.test(url.protocol) && proxyFor(url);
  return isProxied ? httpFetch(input, { signal: request?.signal, ...init }) : directFetch(input, init);
};
