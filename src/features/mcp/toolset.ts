// A server's tools as Errand's own. The list is stored, so that after a restart a card for one of them can be
// approved, and requests begin as before, while the server is still starting.

import { join } from 'node:path';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import * as z from 'zod';
import type { ConfigFile, McpServerConfig } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import { frame, plain } from '../../session/frame.ts';
import { outside } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { sql } from '../../store/database.ts';
import { messageOf } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import { attachmentsFolder, keepPrivately } from '../output/outputs.ts';
import type { RemoteTool } from './link.ts';
import { McpServer } from './server.ts';

/** The server checks the arguments against its own schema. */
const anyArguments = z.record(z.string(), z.unknown());

/** A slash in a name would slip past the `*` of a rule. */
const legal = (name: string): string => name.replace(/[^\p{L}\p{N}_-]/gu, '_');

/** What is not text is saved among the chat's attachments, from where it can be sent on. */
async function textOf(config: ConfigFile, scope: Scope, result: CallToolResult): Promise<string> {
  async function save(base64: string, mediaType = 'application/octet-stream'): Promise<string> {
    const extension = /\/([a-z\d]{1,5})\b(?!-)/.exec(mediaType)?.[1] ?? 'bin';
    const folder = attachmentsFolder(config.values.dataDir, scope.session.rootId);
    const path = join(folder, `${stableId('mcp', base64)}.${extension}`);
    await keepPrivately(path, Buffer.from(base64, 'base64'));
    return `[${mediaType}, saved as ${path}]`;
  }

  async function read(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return save(block.data, block.mimeType);
    const { resource } = block;
    return 'text' in resource ? resource.text : save(resource.blob, resource.mimeType);
  }

  const { content, structuredContent } = result;
  const parts = await Promise.all(content.map(read));
  // A server that gives both says the same thing twice.
  const hasText = content.some(({ type }) => type === 'text');
  if (structuredContent && !hasText) parts.push(JSON.stringify(structuredContent));
  return parts.join('\n');
}

export class Toolset {
  readonly #core: Core;
  readonly #id: string;
  readonly #config: McpServerConfig;
  readonly #server: McpServer;
  readonly #group: { name: string; summary: string };
  /** Keeps the group in every request, and gives a way back to a server that has never answered. */
  readonly connector: Tool;
  #served?: Tool[];
  #stored?: string;

  constructor(core: Core, id: string, config: McpServerConfig) {
    const { clock, log } = core;
    this.#core = core;
    this.#id = id;
    this.#config = config;
    this.#group = { name: `mcp__${legal(id)}`, summary: oneLine(config.description ?? 'MCP server', 200) };
    this.#server = new McpServer(id, config, {
      clock,
      config: core.config,
      warn: (message) => log.warn(message),
      listed: (tools) => this.#store(tools),
    });
    this.connector = this.#connector();
  }

  get isListed(): boolean {
    return this.#served !== undefined;
  }

  get tools(): Tool[] {
    return [...(this.#served ?? []), this.connector];
  }

  /** Does not wait for the server. */
  async start(): Promise<void> {
    const query = sql`SELECT tools FROM mcp_tools WHERE server = ${this.#id}`;
    this.#stored = (await this.#core.store.get<{ tools: string }>(query))?.tools;
    if (this.#stored) this.#serve(JSON.parse(this.#stored));
    // A failure has been logged.
    this.#server.connect().catch(() => {});
  }

  stop(): Promise<void> {
    return this.#server.stop();
  }

  async #store(remote: readonly RemoteTool[]): Promise<void> {
    const { store, log } = this.#core;
    const tools = JSON.stringify(remote);
    try {
      if (tools !== this.#stored) {
        await store.commit([
          sql`INSERT INTO mcp_tools (server, tools) VALUES (${this.#id}, ${tools})
              ON CONFLICT (server) DO UPDATE SET tools = excluded.tools`,
        ]);
      }
      this.#stored = tools;
    } catch (error) {
      log.warn(`The tools of the MCP server ${this.#id} could not be stored: ${messageOf(error)}`);
    }
    this.#serve(remote);
    const unknown = Object.keys(this.#config.toolRisks ?? {}).filter((key) => !remote.some(({ name }) => name === key));
    if (unknown.length > 0) {
      const names = remote.map(({ name }) => name).join(', ');
      log.warn(`mcpServers.${this.#id}.toolRisks: the server has no tool ${unknown.join(', ')}. It has ${names}.`);
    }
  }

  #serve(remote: readonly RemoteTool[]): void {
    // Of two names that differ only in their punctuation, the later is kept.
    this.#served = [...new Map(remote.map((each) => [legal(each.name), this.#toolFor(each)])).values()];
  }

  #toolFor({ name, description, parameters, readOnly }: RemoteTool): Tool {
    const { risk = 'dangerous', toolRisks = {} } = this.#config;
    return tool({
      name: `${this.#group.name}__${legal(name)}`,
      description: plain(description),
      input: anyArguments,
      parameters: JSON.parse(plain(JSON.stringify(parameters))),
      group: this.#group,
      // The server is believed about what a tool changes, but has no say in who may use it.
      risk: Object.hasOwn(toolRisks, name) ? toolRisks[name] : risk,
      readOnly,
      repeatable: readOnly,
      concurrent: readOnly,
      origin: outside('tool'),
      run: async (input, scope) => {
        const result = await this.#server.call(name, input, scope.signal);
        const text = await textOf(this.#core.config, scope, result);
        return { result: frame('result', { from: `MCP server ${this.#id}` }, text), isError: result.isError };
      },
    });
  }

  #connector(): Tool {
    const { risk = 'dangerous' } = this.#config;
    return tool({
      name: `${this.#group.name}__list-tools`,
      description: 'This server has not listed its tools yet. Call this to connect, then describe the group again.',
      input: z.object({}),
      group: this.#group,
      risk: risk === 'dangerous' ? 'restricted' : risk,
      readOnly: true,
      repeatable: true,
      run: async () => {
        await this.#server.connect();
        return { result: `Connected, with ${this.#served?.length ?? 0} tools. Describe the group again to see them.` };
      },
    });
  }
}
