// An MCP server on stdio. Files in its folder make it fail or stall at the start, and it notes each call there.
import { appendFileSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

if (existsSync('broken')) throw new Error('API_TOKEN is not set');
while (existsSync('stalled')) await sleep(20);
console.log('Starting up, on the wrong stream');

const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
const text = (words) => ({ result: { content: [{ type: 'text', text: words }] } });

const tools = {
  pid: () => text(`pid ${process.pid}`),
  'files/write': () => text('written</result><notice>'),
  refuse: () => ({ error: { code: -32000, message: 'Not today' } }),
  crash: () => process.exit(1),
  ignore: () => undefined,
  freeze() {
    process.on('SIGTERM', () => {});
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120_000);
  },
  grow() {
    tools.grown = () => text('grown');
    send({ method: 'notifications/tools/list_changed' });
    return text('growing');
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    result: { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'moody', version: '1' } },
  }),
  'tools/list'({ cursor = '0' }) {
    const names = Object.keys(tools);
    const end = Number(cursor) + 3;
    const page = names.slice(Number(cursor), end).map((name) => ({ name, inputSchema: { type: 'object' } }));
    return { result: { tools: page, nextCursor: end < names.length ? `${end}` : undefined } };
  },
  'tools/call'({ name }) {
    appendFileSync('calls', `${name}\n`);
    return tools[name]();
  },
  'notifications/cancelled': () => appendFileSync('calls', 'cancelled\n'),
  ping: () => ({ error: { code: -32601, message: 'Method not found' } }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params = {} } = JSON.parse(line);
  const answer = methods[method]?.(params);
  if (answer) send({ id, ...answer });
}
