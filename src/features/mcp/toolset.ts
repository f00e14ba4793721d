// A server's tools as Errand's own. The list is stored, so that after a restart a card for one of them can be
// approved, and requests begin as before, while the server is still starting.

import * as z from 'zod';
import type { McpServerConfig } from '../../config/mcp-servers.ts';
import type { Core } from '../../core.ts';
import { plain } from '../../session/frame.ts';
import { noOrigin, outside } from '../../session/origin.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { sql } from '../../store/database.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { addressesOfCall } from './addresses.ts';
import type { RemoteTool } from './remote-tools.ts';
import { outcomeOf } from './results.ts';
import { isOffered, isTrustedReader, riskOf, unknownNames } from './rights.ts';
import { McpServer } from './server.ts';
import type { AskOwner } from './sign-in.ts';

/** The server checks the arguments against its own schema. */
const anyArguments = z.record(z.string(), z.unknown());

/** A slash in a name would slip past the `*` of a rule. */
const legal = (name: string): string => name.replace(/[^\p{L}\p{N}_-]/gu, '_');

export class Toolset {
  readonly #core: Core;
  readonly #id: string;
  readonly #config: McpServerConfig;
  readonly server: McpServer;
  readonly #group: { name: string; summary: string };
  /** Keeps the group in every request, and gives a way back to a server that has never answered. */
  readonly connector: Tool;
  #served?: Tool[];
  #stored?: string;

  constructor(core: Core, id: string, config: McpServerConfig, askOwner: AskOwner) {
    const { clock, log } = core;
    this.#core = core;
    this.#id = id;
    this.#config = config;
    this.#group = { name: `mcp__${legal(id)}`, summary: oneLine(config.description ?? 'MCP server', 200) };
    this.server = new McpServer(id, config, {
      clock,
      askOwner,
      config: core.config,
      warn: (message) => log.warn(message),
      listed: (tools) => this.#store(tools),
    });
    this.connector = this.#connector();
  }

  get isListed(): boolean {
    return this.#served !== undefined;
  }

  get served(): Tool[] {
    return this.#served ?? [];
  }

  get tools(): Tool[] {
    return [...this.served, this.connector];
  }

  /** Does not wait for the server. */
  async start(): Promise<void> {
    const query = sql`SELECT tools FROM mcp_tools WHERE server = ${this.#id}`;
    this.#stored = (await this.#core.store.get<{ tools: string }>(query))?.tools;
    if (this.#stored) this.#serve(JSON.parse(this.#stored));
    // A failure has been logged.
    this.server.connect().catch(() => {});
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
    for (const [key, unknown] of unknownNames(this.#config, remote)) {
      const names = remote.map(({ name }) => name).join(', ');
      log.warn(`mcpServers.${this.#id}.${key}: the server has no tool ${unknown.join(', ')}. It has ${names}.`);
    }
  }

  #serve(remote: readonly RemoteTool[]): void {
    // Of two names that differ only in their punctuation, the later is kept.
    const offered = remote.filter(({ name }) => isOffered(this.#config, name));
    this.#served = [...new Map(offered.map((each) => [legal(each.name), this.#toolFor(each)])).values()];
  }

  #toolFor(remote: RemoteTool): Tool {
    const { name, description, parameters } = remote;
    const isReader = isTrustedReader(this.#config, remote);
    const readOnly = remote.readOnly || isReader;
    return tool({
      name: `${this.#group.name}__${legal(name)}`,
      description: plain(description),
      input: anyArguments,
      parameters: JSON.parse(plain(JSON.stringify(parameters))),
      group: this.#group,
      risk: riskOf(this.#config, remote),
      nature: isReader ? 'reads' : undefined,
      intent: (input) => ({ sendsTo: addressesOfCall(name, input) }),
      readOnly,
      repeatable: readOnly,
      concurrent: readOnly,
      origin: outside('tool'),
      run: async (input, scope) =>
        outcomeOf(this.#core, scope, this.#id, await this.server.call(name, input, scope.signal)),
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
      // An error may repeat what the server said.
      origin: outside('tool'),
      run: async () => {
        await this.server.connect();
        return {
          result: `Connected, with ${this.served.length} tools. Describe the group again to see them.`,
          origin: noOrigin,
        };
      },
    });
  }
}
