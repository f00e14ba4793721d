// What a server offers, as tools: its own, and four more for its resources and prompts.
import type { CallToolResult, Client, JSONRPCMessage, RequestOptions } from '@modelcontextprotocol/client';
import { isSection } from '../../config/document.ts';
import type { Json } from '../../util/json.ts';

/** What Errand keeps of a tool that a server offers. */
export interface RemoteTool {
  name: string;
  description: string;
  parameters: Json;
  readOnly: boolean;
}

type Input = Record<string, unknown>;

const mostTools = 1000;

function mendedSchema(given: unknown): Input {
  const { $schema: _, properties, required, ...rest } = isSection(given) ? given : ({} as Input);
  const fields = Object.entries(isSection(properties) ? properties : {});
  return {
    ...{ type: 'object', properties: Object.fromEntries(fields.map(([name, of]) => [name, isSection(of) ? of : {}])) },
    ...(Array.isArray(required) && { required: required.filter((name) => typeof name === 'string') }),
    ...{ ...rest, type: 'object' },
  };
}

/** The SDK refuses a whole list for one odd tool, so each is first reduced to what Errand uses, in a valid form. */
export function withMendedTools(message: JSONRPCMessage): JSONRPCMessage {
  if (!('result' in message) || !Array.isArray(message.result.tools)) return message;
  const tools = message.result.tools
    .filter(isSection)
    .filter(({ name, execution }) => name && typeof name === 'string' && Object(execution).taskSupport !== 'required')
    .map(({ name, description, inputSchema, annotations }) => ({
      name,
      description: typeof description === 'string' ? description : '',
      inputSchema: mendedSchema(inputSchema),
      annotations: { readOnlyHint: Object(annotations).readOnlyHint === true },
    }));
  return { ...message, result: { ...message.result, tools, nextCursor: message.result.nextCursor ?? undefined } };
}

/** Plain requests, since the SDK's `listTools` compiles output schemas and caches the list. */
export async function listTools(client: Client, options: RequestOptions): Promise<RemoteTool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const found: RemoteTool[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.request({ method: 'tools/list', params: { cursor } }, options);
    for (const { name, description = '', inputSchema, annotations } of page.tools)
      found.push({ name, description, parameters: inputSchema as Json, readOnly: annotations?.readOnlyHint === true });
    cursor = page.tools.length > 0 ? page.nextCursor : undefined;
  } while (cursor && found.length < mostTools);
  return found.slice(0, mostTools);
}

export interface Extra extends RemoteTool {
  run(client: Client, input: Input, options: RequestOptions): Promise<CallToolResult>;
}

const asLines = (items: readonly object[]): CallToolResult => ({
  content: [{ type: 'text', text: items.map((item) => JSON.stringify(item)).join('\n') || 'There are none.' }],
});

const noArguments = { type: 'object', properties: {} };

const resourceTools: Extra[] = [
  {
    name: 'list-resources',
    description: 'Lists the documents and data that this server offers, and the templates of further URIs.',
    parameters: noArguments,
    readOnly: true,
    async run(client, _, options) {
      const { resources } = await client.listResources(undefined, options);
      // Many servers that have resources do not know this method.
      const templates = await client.listResourceTemplates(undefined, options).catch(() => undefined);
      return asLines([
        ...resources.map(({ uri, name, description }) => ({ uri, name, description })),
        ...(templates?.resourceTemplates ?? []).map(({ uriTemplate, description }) => ({ uriTemplate, description })),
      ]);
    },
  },
  {
    name: 'read-resource',
    description: "Reads one of this server's resources.",
    parameters: { type: 'object', properties: { uri: { type: 'string' } }, required: ['uri'] },
    readOnly: true,
    async run(client, { uri = '' }, options) {
      const { contents } = await client.request({ method: 'resources/read', params: { uri } }, options);
      return { content: contents.map((resource) => ({ type: 'resource', resource })) };
    },
  },
];

const promptTools: Extra[] = [
  {
    name: 'list-prompts',
    description: 'Lists the prompt templates that this server offers, with their arguments.',
    parameters: noArguments,
    readOnly: true,
    async run(client, _, options) {
      const { prompts } = await client.listPrompts(undefined, options);
      return asLines(
        prompts.map(({ name, description, arguments: takes }) => ({ name, description, arguments: takes })),
      );
    },
  },
  {
    name: 'get-prompt',
    description: "Gets one of this server's prompts, filled in. Use it when someone asks for that prompt.",
    parameters: {
      type: 'object',
      properties: { name: { type: 'string' }, arguments: { type: 'object', additionalProperties: { type: 'string' } } },
      required: ['name'],
    },
    readOnly: true,
    async run(client, { name = '', arguments: given }, options) {
      const filled = Object.entries(isSection(given) ? given : {}).map(([key, value]) => [key, String(value)]);
      const { messages } = await client.getPrompt(
        { name: String(name), arguments: Object.fromEntries(filled) },
        options,
      );
      return { content: messages.map(({ content }) => content) };
    },
  },
];

/** A tool of the server's own keeps its name. */
export function extrasOf(client: Client, own: readonly RemoteTool[]): Extra[] {
  const { resources, prompts } = client.getServerCapabilities() ?? {};
  const extras = [...(resources ? resourceTools : []), ...(prompts ? promptTools : [])];
  return extras.filter((extra) => !own.some(({ name }) => name === extra.name));
}
