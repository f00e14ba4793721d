// A strict OpenAI-compatible server on loopback. It refuses what real servers refuse, and answers as a handler says.
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export interface WireMessage {
  role: string;
  content?: string | null | { type: string; text?: string; image_url?: { url: string } }[];
  tool_calls?: { id: string; function: { name: string; arguments: string }; [field: string]: unknown }[];
  tool_call_id?: string;
  [field: string]: unknown;
}

interface WireBody {
  model: string;
  messages: WireMessage[];
  tools?: { function: { name: string; description: string; parameters: unknown } }[];
  stream_options?: { include_usage?: boolean };
  [field: string]: unknown;
}

export interface SeenRequest {
  /** The model id, without a provider. */
  model: string;
  system: string;
  /** As sent, without the system message. */
  messages: WireMessage[];
  /** The names of the tools on offer. */
  tools: string[];
  body: WireBody;
  /** The body as text, and its size. */
  raw: string;
  bytes: number;
  /** The text of all messages after the last assistant message, a line each. */
  fresh: string;
  /** The tool results among those messages. */
  results: { name: string; text: string }[];
  /** The data URLs of the images in all messages. */
  images: string[];
}

export interface Reply {
  text?: string;
  calls?: ({ name: string; input?: unknown; id?: string } | { name: string; arguments: string; id?: string })[];
  reasoning?: string;
  usage?: { input?: number; output?: number; cacheRead?: number; cost?: number };
  /** Overrides the finish reason, as in `length`. */
  finish?: string;
  /** Streams the text a word at a time, this far apart. */
  chunkDelayMs?: number;
  /** Sends what it has, then falls silent. With nothing to send, not even the headers come. */
  hang?: boolean;
  /** Sends what it has, then drops the connection without finishing. */
  cut?: boolean;
  /** Is called as the end of the answer is sent. */
  onEnd?(): void;
}

export type Answer =
  | string
  | Reply
  | { status: number; body?: unknown; headers?: Record<string, string> }
  /** Exactly these server-sent events, for a server that bends the protocol. */
  | { events: unknown[] };

export type Handler = (request: SeenRequest) => Answer | Promise<Answer>;

/** With `top_provider` it is OpenRouter's, on an account too small for the model's longest reply. */
type ListedModel = { id: string; [field: string]: unknown };

type Embedder = (text: string, model: string) => number[] | number;

export interface ModelStandIn {
  readonly baseUrl: string;
  readonly apiKey: string;
  /** The requests that kept the rules, oldest first. */
  readonly requests: SeenRequest[];
  /** Why each of the others was refused. A handler that throws is listed too. */
  readonly violations: string[];
  respond(handler: Handler): void;
  /** Lists these models, and refuses all others. Until then it lists none and answers to any name. */
  list(models: ListedModel[]): void;
  /** Sets what any audio is heard to say. */
  hear(transcript: string): void;
  /** Sets how a text is embedded. A number is the status with which the whole request fails. */
  embed(embedder: Embedder): void;
  close(): Promise<void>;
}

export function textOf({ content }: WireMessage): string {
  return Array.isArray(content) ? content.map((part) => part.text ?? '').join('') : (content ?? '');
}

function isJsonObject(text: string): boolean {
  try {
    return JSON.parse(text)?.constructor === Object;
  } catch {
    return false;
  }
}

function brokenRule({ model, messages, tools }: WireBody): string | undefined {
  if (!model || !messages?.some(({ role }) => role === 'user')) return 'a model and a user message are required';
  if (tools?.length === 0) return 'tools must not be an empty list';
  const offered = tools?.map((tool) => tool.function.name) ?? [];
  if (new Set(offered).size < offered.length) return 'tool names must be unique';
  const called = messages.flatMap((message) => message.tool_calls ?? []).map((call) => call.function.name);
  const illegal = [...offered, ...called].find((name) => !/^[A-Za-z_][\w-]{0,63}$/.test(name));
  if (illegal !== undefined) return `illegal tool name "${illegal}"`;
  if (messages.at(-1)?.role === 'assistant') return 'the last message must not be from the assistant';

  const open = new Set<string>();
  for (const [index, message] of messages.entries()) {
    if (message.role === 'system' && index > 0) return 'only the first message may be a system message';
    if (/\p{Surrogate}/u.test(textOf(message))) return `message ${index} has a lone surrogate`;
    if (message.role === 'tool') {
      if (!open.delete(message.tool_call_id ?? '')) return `result "${message.tool_call_id}" answers no open call`;
      continue;
    }
    if (open.size > 0) break;
    if (!message.content?.length && !message.tool_calls?.length) return `message ${index} is empty`;
    for (const call of message.tool_calls ?? []) {
      if (!call.id || open.has(call.id)) return `call id "${call.id}" is missing or repeated`;
      if (!isJsonObject(call.function.arguments)) return `the arguments of call "${call.id}" are not a JSON object`;
      open.add(call.id);
    }
  }
  return open.size > 0 ? `call "${[...open][0]}" has no result directly after it` : undefined;
}

function digest(body: WireBody, raw: string, bytes: number): SeenRequest {
  const messages = body.messages.filter(({ role }) => role !== 'system');
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const fresh = messages.slice(lastReply + 1);
  const nameOf = (id?: string): string =>
    messages[lastReply]?.tool_calls?.find((call) => call.id === id)?.function.name ?? '';
  return {
    model: body.model,
    system: body.messages[0]?.role === 'system' ? textOf(body.messages[0]) : '',
    messages,
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    body,
    raw,
    bytes,
    fresh: fresh.map(textOf).join('\n'),
    results: fresh
      .filter(({ role }) => role === 'tool')
      .map((message) => ({ name: nameOf(message.tool_call_id), text: textOf(message) })),
    images: messages.flatMap(({ content }) =>
      Array.isArray(content) ? content.flatMap((part) => part.image_url?.url ?? []) : [],
    ),
  };
}

const event = (data: unknown): string => `data: ${typeof data === 'string' ? data : JSON.stringify(data)}\n\n`;
const chunk = (delta: object, finish: string | null = null): string =>
  event({ object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: finish }] });
const streamHeaders = { 'content-type': 'text/event-stream' };

function chunksOf({ text, calls = [], reasoning, chunkDelayMs }: Reply, request: SeenRequest): string[] {
  const words = text ? (chunkDelayMs ? text.split(/(?<=\s)/) : [text]) : [];
  return [
    ...(reasoning ? [chunk({ reasoning_content: reasoning })] : []),
    ...words.map((content) => chunk({ content })),
    ...calls.flatMap((call, index) => {
      const id = call.id ?? `call_${request.messages.length}_${index}`;
      const written = 'arguments' in call ? call.arguments : JSON.stringify(call.input ?? {});
      return [
        chunk({ tool_calls: [{ index, id, type: 'function', function: { name: call.name, arguments: '' } }] }),
        chunk({ tool_calls: [{ index, function: { arguments: written } }] }),
      ];
    }),
  ];
}

function endingOf({ text = '', calls, finish, usage }: Reply, request: SeenRequest): string {
  const counts = {
    prompt_tokens: usage?.input ?? Math.ceil(request.bytes / 4),
    completion_tokens: usage?.output ?? Math.ceil(text.length / 4) + 1,
    prompt_tokens_details: { cached_tokens: usage?.cacheRead ?? 0 },
    cost: usage?.cost,
  };
  const counted = request.body.stream_options?.include_usage ? event({ choices: [], usage: counts }) : '';
  return chunk({}, finish ?? (calls?.length ? 'tool_calls' : 'stop')) + counted + event('[DONE]');
}

async function stream(response: ServerResponse, reply: Reply, request: SeenRequest): Promise<void> {
  const chunks = chunksOf(reply, request);
  if (reply.hang && chunks.length === 0) return;
  response.writeHead(200, streamHeaders);
  while (reply.chunkDelayMs && chunks.length > 0 && !response.destroyed) {
    response.write(chunks.shift());
    await sleep(reply.chunkDelayMs);
  }
  reply.onEnd?.();
  if (reply.cut) response.write(`${chunks.join('')}:\n`, () => response.destroy());
  else if (reply.hang) response.write(chunks.join(''));
  else response.end(chunks.join('') + endingOf(reply, request));
}

function sendJson(response: ServerResponse, status: number, body: unknown, headers?: Record<string, string>): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

async function send(response: ServerResponse, answer: Answer, request: SeenRequest): Promise<void> {
  if (typeof answer === 'string') await stream(response, { text: answer }, request);
  else if ('events' in answer) response.writeHead(200, streamHeaders).end(answer.events.map(event).join(''));
  else if ('status' in answer) {
    sendJson(response, answer.status, answer.body ?? { error: { message: 'It went wrong.' } }, answer.headers);
  } else await stream(response, answer, request);
}

/** With `record: false` nothing is kept in `requests`, for benchmarks. */
export async function startModel({ record = true, port = 0 } = {}): Promise<ModelStandIn> {
  const apiKey = 'sk-standin-5f2c9a71d4e8b3';
  const requests: SeenRequest[] = [];
  const violations: string[] = [];
  let handler: Handler = () => 'ok';
  let transcript = 'ok';
  let embedder: Embedder = () => 404;
  let listed: ListedModel[] = [];

  function refuse(response: ServerResponse, status: number, message: string): void {
    violations.push(message);
    sendJson(response, status, { error: { message, type: 'invalid_request_error' } });
  }

  function serveEmbeddings({ model, input }: { model: string; input: string[] }, response: ServerResponse) {
    if (!model || !(input.length > 0 && input.length <= 32))
      return refuse(response, 400, 'a model and 1 to 32 inputs are required');
    if (input.some((text) => !text.trim() || /\p{Surrogate}/u.test(text)))
      return refuse(response, 400, 'an input is empty or malformed');
    const data = input.map((text, index) => ({ index, embedding: embedder(text, model) }));
    const status = data.map(({ embedding }) => embedding).find((each) => typeof each === 'number');
    if (status) return sendJson(response, status, { error: { message: 'It went wrong.' } });
    // The protocol promises no order.
    return sendJson(response, 200, { data: data.reverse(), usage: { prompt_tokens: 7 * input.length } });
  }

  async function serve({ url, headers }: IncomingMessage, content: Buffer, response: ServerResponse): Promise<void> {
    if (headers.authorization !== `Bearer ${apiKey}`) return refuse(response, 401, 'Incorrect API key provided');
    if (url === '/v1/models') return sendJson(response, 200, { object: 'list', data: listed });
    // Errand asks whether this is Ollama.
    if (url === '/api/show') return sendJson(response, 404, {});
    if (url === '/v1/audio/transcriptions') {
      const form = await new Response(content, {
        headers: { 'content-type': `${headers['content-type']}` },
      }).formData();
      const file = form.get('file');
      const isAudio = file instanceof File && /\.(flac|m4a|mp3|mp4|oga|ogg|wav|webm)$/.test(file.name);
      if (!isAudio || !form.get('model')) return refuse(response, 400, 'a model and an audio file are required');
      return sendJson(response, 200, { text: transcript });
    }
    if (url === '/v1/embeddings') return serveEmbeddings(JSON.parse(content.toString()), response);
    if (url !== '/v1/chat/completions') return refuse(response, 404, `no such path: ${url}`);

    const raw = content.toString();
    const body: WireBody = JSON.parse(raw);
    const broken = brokenRule(body);
    if (broken) return refuse(response, 400, broken);
    const model = listed.find(({ id }) => id === body.model);
    if (listed.length > 0 && !model) return refuse(response, 404, `The model ${body.model} does not exist`);
    if (model?.top_provider && !body.max_tokens) return refuse(response, 402, 'This request requires more credits');
    if (model?.id.startsWith('anthropic/') && !raw.includes('"cache_control"')) violations.push('nothing is cached');
    const request = digest(body, raw, content.length);
    if (record) requests.push(request);
    await send(response, await handler(request), request);
  }

  const server = createServer({ keepAliveTimeout: 60_000 }, (incoming, response) => {
    const parts: Buffer[] = [];
    incoming.on('data', (part) => parts.push(part));
    incoming.on('end', () =>
      serve(incoming, Buffer.concat(parts), response).catch((error) => refuse(response, 400, String(error))),
    );
  });
  await new Promise<void>((resolve) => server.listen(port, '127.0.0.1', resolve));

  return {
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    apiKey,
    requests,
    violations,
    respond(next) {
      handler = next;
    },
    list(models) {
      listed = models;
    },
    embed(next) {
      embedder = next;
    },
    hear(next) {
      transcript = next;
    },
    close() {
      const closed = new Promise<void>((resolve) => server.close(() => resolve()));
      server.closeAllConnections();
      return closed;
    },
  };
}
