// The subtask tools for MCP clients. The client stands where a chat's model would, before the same gate.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { WebStandardStreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js';
import {
  CallToolRequestSchema,
  type CallToolResult,
  ListToolsRequestSchema,
  type Tool as McpTool,
} from '@modelcontextprotocol/sdk/types.js';
import type { Core } from '../core.ts';
import { unattended } from '../session/actor.ts';
import { callScope, type Effect, type Scope } from '../session/hooks.ts';
import { insertSession, newChat } from '../session/records.ts';
import { emptyState, type OpenCall } from '../session/state.ts';
import { type CallScope, type Outcome, type Tool, timedOut } from '../session/tool.ts';
import { accessTo, allTools, readCall, specOf } from '../session/toolbox.ts';
import type { Change } from '../store/store.ts';
import { createSubtask } from '../subtask/operations.ts';
import { untilEnded } from '../subtask/reading.ts';
import type { Wishes } from '../subtask/spawn.ts';
import { KeyedMutex } from '../util/async.ts';
import { maskDisguised } from '../util/disguises.ts';
import { UserError } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import type { Json } from '../util/json.ts';
import { inLanguage } from '../util/text.ts';
import { decideAndCommit } from './commit.ts';
import { mcpAddress, mcpKind, owner } from './places.ts';
import { mcpEndpointPrompts as prompts } from './prompts.ts';
import { explain } from './refusals.ts';

/** Whoever has the token was given it by the owner, who is not watching. */
const actor = unattended({ people: [owner] });

/** A session's calls take turns, which its limits count on. A wait holds up nobody. */
const turns = new KeyedMutex();

/** The parent of every subtask that a client starts, and the changes that create it if it is new. */
async function parentScope(core: Core, signal: AbortSignal): Promise<{ scope: Scope; changes: Change[] }> {
  const now = core.clock.now();
  const known = await core.sessions.chatAt(mcpAddress);
  const session = known ?? { ...newChat(mcpAddress, 'MCP clients', now), kind: mcpKind };
  const scope = { session, state: emptyState(), settings: await core.settings.of(session), now, signal };
  return { scope, changes: known ? [] : insertSession(session) };
}

function offered({ features }: Core, scope: Scope): Tool[] {
  return allTools(features).filter(
    (tool) => Object.hasOwn(prompts.tools, tool.name) && accessTo(features, scope, tool) !== 'withdrawn',
  );
}

async function demandClearance({ gate }: Core, scope: Scope, call: OpenCall, tool: Tool): Promise<void> {
  const [verdict] = (await gate.judge(scope, [{ call, tool }])).filter((effect) => 'type' in effect);
  if (verdict?.type === 'cleared') return;
  throw new UserError(verdict?.type === 'result' ? verdict.text : prompts.needsHuman(tool.name));
}

async function perform(core: Core, tool: Tool, scope: CallScope): Promise<Outcome | undefined> {
  const { call, session, signal } = scope;
  if (tool.name === 'create_subtask') {
    // No model sits in the parent to be woken by a notice.
    const request = { ...(call.input as Wishes), key: call.id, actor, polled: true };
    const { id, changes } = await createSubtask(core, scope, request);
    return { result: { id }, effects: changes };
  }
  const outcome = await tool.run(call.input, scope);
  if (!('park' in outcome)) return outcome;
  // Only a wait parks, and its request stays open in place of a turn.
  const ids = outcome.park as string[];
  await untilEnded(core, session.id, { ids, deadline: outcome.deadline ?? 0, signal });
  // Reading would use up the receipts of a client that has gone.
  signal.throwIfAborted();
  return tool.resume?.(call.input, { ...scope, call: { ...call, data: ids } }, timedOut);
}

async function decide(
  core: Core,
  made: OpenCall['made'],
  signal: AbortSignal,
): Promise<{ result: Json; changes: Change[] }> {
  const { scope, changes } = await parentScope(core, signal);
  if (!offered(core, scope).some(({ name }) => name === made.name)) throw new UserError(prompts.noSuchTool(made.name));
  const fresh: OpenCall = { id: made.id, reply: 0, made, name: made.name, actor, stage: 'new' };
  const { tool, input } = readCall(core, scope, fresh);
  const call = { ...fresh, input };
  await tool.check?.(input, callScope(scope, call), []);
  await demandClearance(core, scope, call, tool);
  const outcome = await perform(core, tool, callScope(scope, call));
  const isChange = (effect: Effect): effect is Change => !('type' in effect);
  const result = outcome && 'result' in outcome ? outcome.result : null;
  return { result, changes: [...changes, ...(outcome?.effects ?? []).filter(isChange)] };
}

async function callTool(core: Core, made: OpenCall['made'], signal: AbortSignal): Promise<CallToolResult> {
  const content = (text: string): CallToolResult['content'] => [{ type: 'text', text }];
  const mask = (text: string): string => maskDisguised(text, core.config.secrets);
  try {
    const { result } = await decideAndCommit(core.store, () => decide(core, made, signal));
    // `next` promises a chat's model a notice, which a client never gets.
    const forClient = (key: string, value: unknown): unknown =>
      key === 'next' ? undefined : typeof value === 'string' ? mask(value) : value;
    return { content: content(typeof result === 'string' ? mask(result) : JSON.stringify(result, forClient)) };
  } catch (error) {
    if (signal.aborted) throw error;
    return { content: content(mask(inLanguage(explain(core, error).error, 'en'))), isError: true };
  }
}

/** Each request stands alone, so any process can take it and a restart ends no client's session. */
export async function answerMcp(core: Core, request: Request): Promise<Response> {
  const server = new Server(
    { name: 'errand', version: '1' },
    { capabilities: { tools: {} }, instructions: prompts.instructions },
  );
  server.setRequestHandler(ListToolsRequestSchema, async () => {
    const { scope } = await parentScope(core, request.signal);
    const tools = offered(core, scope).map((tool) => ({
      name: tool.name,
      description: prompts.tools[tool.name],
      inputSchema: specOf(tool, scope).parameters as McpTool['inputSchema'],
      annotations: { readOnlyHint: tool.readOnly ?? false },
    }));
    return { tools };
  });
  server.setRequestHandler(CallToolRequestSchema, ({ params }) => {
    const made = { id: randomId(), name: params.name, arguments: JSON.stringify(params.arguments ?? {}) };
    return turns.run(made.name === 'wait_subtasks' ? made.id : '', () => callTool(core, made, request.signal));
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  return transport.handleRequest(request);
}
