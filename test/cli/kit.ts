// The built command as a user runs it, with none of this machine's keys in its environment.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';
import { builtCommand } from '../kit/process-bot.ts';

export function errand(...args: string[]): Promise<{ code: number; out: string; err: string }> {
  return new Promise((resolve) => {
    execFile(process.execPath, [builtCommand, ...args], { env: { PATH: process.env.PATH } }, (error, out, err) =>
      resolve({ code: Number(error?.code ?? 0), out, err }),
    );
  });
}

/** Gives its address. */
export async function startSearxng(): Promise<string> {
  const server = createServer(({ url = '' }, response) => {
    if (!/^\/search\?.*format=json/.test(url)) return response.writeHead(404).end();
    const results = [{ title: 'Weather', url: 'https://example.com', content: 'Sunny' }];
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ results, unresponsive_engines: [] }));
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
