import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createCommonDialect } from '../../../src/adapters/koishi/common.ts';
import { embed } from '../../../src/adapters/koishi/plugins.ts';

test("any plugin's file is streamed, so that one without end can be cut off", async () => {
  const server = createServer((_, response) => response.write('a beginning')).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { context, stop } = await embed([]);
  onTestFinished(() => {
    server.close().closeAllConnections();
    return stop();
  });
  const cut = new AbortController();
  const ref = { type: 'file', src: `http://127.0.0.1:${server.address().port}/file` };
  const chunks = (await createCommonDialect().download({ ctx: context }, ref, cut.signal))[Symbol.asyncIterator]();
  expect(Buffer.from((await chunks.next()).value).toString()).toBe('a beginning');
  cut.abort();
  await expect(chunks.next()).rejects.toThrow();
});
