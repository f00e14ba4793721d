import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { connect } from './setup.ts';

const reply = 'data: {"choices":[{"delta":{"content":"你好"}}]}\n\ndata: [DONE]\n\n';

async function serving(listener: RequestListener) {
  const server = createServer((request, response) => {
    if (request.method === 'POST') listener(request, response);
    else response.writeHead(404, { connection: 'close' }).end();
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1?api-version=1`;
  return connect({ type: 'openai-compatible', baseUrl, headers: { 'api-key': 'k' } }, 'local/test', {
    retryDelaysMs: [],
  });
}

test('a connection is reused, and replaced without a retry if the server has just closed it', async () => {
  const sockets: Socket[] = [];
  const { ask } = await serving(({ socket }, response) => {
    if (sockets.includes(socket)) socket.destroy();
    else response.end(reply);
    sockets.push(socket);
  });
  await ask();
  await nextTurn();
  expect((await ask()).message.text).toBe('你好');
  expect(sockets.map((socket) => sockets.indexOf(socket))).toEqual([0, 0, 2]);
});

test('a reply is whole at [DONE], though it came a byte at a time and the server holds on', async () => {
  const { ask } = await serving(async (_request, response) => {
    for (const byte of Buffer.from(reply)) await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
  });
  expect((await ask()).message.text).toBe('你好');
});

test('extra headers and the query of the baseUrl are sent, and no key where there is none', async () => {
  const seen: unknown[] = [];
  const { ask } = await serving(({ url, headers }, response) => {
    seen.push(url, headers['api-key'], headers.authorization);
    response.end(reply);
  });
  await ask();
  expect(seen).toEqual(['/v1/chat/completions?api-version=1', 'k', undefined]);
});

test('a response without end is refused', async () => {
  const padding = `: ${'x'.repeat(1_000_000)}\n`;
  const { ask } = await serving((_request, response) => {
    const pour = () => response.destroyed || response.write(padding, pour);
    response.write('data: {}\n\n', pour);
  });
  await expect(ask()).rejects.toMatchObject({ failure: 'rejected' });
});
