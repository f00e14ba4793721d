// The MCP endpoint, which offers the subtask tools. The session runner checks, judges and runs each call.
import {
  type CallToolResult,
  type Tool as McpTool,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { Core } from '../core.ts';
import { emptyState } from '../session/state.ts';
import { accessTo, allTools, specOf } from '../session/toolbox.ts';
import { maskDisguised } from '../util/disguises.ts';
import { UserError } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import { inLanguage } from '../util/text.ts';
import { explain } from './answers.ts';
import { type CallResult, callAsClient, clientSession } from './client-calls.ts';

const instructions =
  'Errand runs subtasks in the background. Nobody attends them, so whatever would need an approval fails with needs_human. You get no notice when one ends: wait for it, or check.';

/** The tools on offer. Their own descriptions promise notices, which a client never gets. */
const descriptions: Readonly<Record<string, string>> = {
  create_subtask:
    'Start a background subtask and get its id at once. It sees nothing but the task, so say all that it needs. Get its result with wait_subtasks.',
  send_to_subtask: 'Send a follow-up to a subtask. One that has ended starts again, with its history.',
  set_subtask_setting: "Change one of a subtask's settings, such as model or effort.",
  delete_subtask: 'Stop a subtask, and delete it with its history and descendants.',
  stop_task: 'Stop a running subtask. It can still be read and followed up.',
  check_subtask: 'Get the status and any result of these subtasks, or of all, without waiting.',
  wait_subtasks:
    'Wait until these subtasks, or all, have ended, and get their results. Keep timeout_seconds under your own limit for a call.',
};

/** These fields of a result tell a chat's model of a notice and of a file, and a client can use neither. */
const modelOnly = ['next', 'transcript'];

async function listTools(core: Core, signal: AbortSignal): Promise<McpTool[]> {
  const { features, settings, clock } = core;
  const { session } = await clientSession(core);
  const scope = { session, state: emptyState(), settings: await settings.of(session), now: clock.now(), signal };
  return allTools(features)
    .filter((tool) => Object.hasOwn(descriptions, tool.name) && accessTo(features, scope, tool) !== 'withdrawn')
    .map((tool) => ({
      name: tool.name,
      description: descriptions[tool.name],
      inputSchema: specOf(tool, scope).parameters as McpTool['inputSchema'],
      annotations: { readOnlyHint: tool.readOnly ?? false },
    }));
}

/** JSON is masked value by value, because its escapes could hide a secret. */
function forClient({ config }: Core, { text, isError }: CallResult): CallToolResult {
  const reviver = (key: string, value: unknown): unknown => {
    if (modelOnly.includes(key)) return undefined;
    return typeof value === 'string' ? maskDisguised(value, config.secrets) : value;
  };
  let shown: string;
  try {
    shown = JSON.stringify(JSON.parse(text, reviver));
  } catch {
    shown = maskDisguised(text, config.secrets);
  }
  return { content: [{ type: 'text', text: shown }], isError: isError || undefined };
}

async function callTool(core: Core, name: string, input: object, signal: AbortSignal): Promise<CallResult> {
  try {
    if (!(await listTools(core, signal)).some((tool) => tool.name === name))
      throw new UserError(`No tool named ${JSON.stringify(name)} is offered here.`);
    return await callAsClient(core, { id: randomId(), name, arguments: JSON.stringify(input) }, signal);
  } catch (error) {
    if (signal.aborted) throw error;
    return { text: inLanguage(explain(core, error).error, 'en'), isError: true };
  }
}

/** Each request stands alone, so any process can take it and a restart ends no client's session. */
export async function answerMcp(core: Core, request: Request): Promise<Response> {
  const { signal } = request;
  const server = new Server({ name: 'errand', version: '1' }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler('tools/list', async () => ({ tools: await listTools(core, signal) }));
  server.setRequestHandler('tools/call', async ({ params }) =>
    forClient(core, await callTool(core, params.name, params.arguments ?? {}, signal)),
  );
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request);
}
