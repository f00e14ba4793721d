// Ollama with one model. As the real one does, it drops what exceeds its context unless it is told not to.
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

const name = 'qwen3:latest';
const defaultContext = 4096;

export async function startOllama({ parameters = '', capabilities = ['completion', 'tools'] } = {}) {
  /** What the model was shown, after any truncation. */
  const chats = [];
  /** The messages of the next replies. */
  const replies: object[] = [];
  const answers = {
    '/v1/models': { data: [{ id: name, owned_by: 'library' }] },
    '/api/ps': { models: [{ name, context_length: defaultContext }] },
    '/api/show': {
      parameters,
      capabilities,
      model_info: { 'general.architecture': 'qwen3', 'qwen3.context_length': 40_960 },
    },
  };

  const server = createServer(async (request, response) => {
    const send = (status: number, body: unknown) => void response.writeHead(status).end(JSON.stringify(body));
    const body = JSON.parse((await readText(request)) || '{}');
    if (request.url in answers) return send(200, answers[request.url]);
    if (request.url !== '/api/chat') return send(404, { error: 'Only the native endpoint takes a context.' });
    const calls = body.messages.flatMap(({ tool_calls = [] }) => tool_calls);
    if (calls.some((call) => typeof call.function.arguments !== 'object')) return send(400, { error: 'not an object' });
    const tokens = () => Math.ceil(JSON.stringify([body.tools, body.messages]).length / 4);
    while (body.messages.length > 2 && tokens() > (body.options?.num_ctx ?? defaultContext)) {
      if (body.truncate === false) return send(400, { error: 'the input length exceeds the context length' });
      body.messages.splice(1, 1);
    }
    chats.push(body);
    response.write(`${JSON.stringify({ message: replies.shift() ?? { content: 'ok' }, done: false })}\n`);
    response.end(
      `${JSON.stringify({ done: true, done_reason: 'stop', prompt_eval_count: tokens(), eval_count: 2 })}\n`,
    );
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  return { config: { type: 'openai-compatible', baseUrl } as const, chats, replies };
}
