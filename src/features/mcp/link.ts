// One connection to one MCP server. It is loaded on demand, because the SDK is large.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { getDefaultEnvironment } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport, StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  ToolListChangedNotificationSchema,
} from '@modelcontextprotocol/sdk/types.js';
import type { McpServerConfig } from '../../config/config.ts';
import { waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { boundedFetch } from '../../util/http.ts';
import { cleanEnvironment } from '../../util/isolation.ts';
import type { Json } from '../../util/json.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { oneLine } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { closeMs, StdioTransport } from './stdio.ts';

/** What Errand keeps of a tool that a server offers. */
export interface RemoteTool {
  name: string;
  description: string;
  parameters: Json;
  readOnly: boolean;
}

interface LinkEvents {
  toolsChanged(): void;
  /** Something went wrong that may mean that the server is gone. */
  failed(): void;
}

const mostTools = 1000;

/** Callers bring their own deadline, so the SDK's is put out of the way. */
const until = (signal: AbortSignal): { signal: AbortSignal; timeout: number } => ({ signal, timeout: dayMs });

export class Link {
  readonly #config: McpServerConfig;
  readonly #client = new Client({ name: 'errand', version: '1' });
  readonly #transport: StdioTransport | StreamableHTTPClientTransport;
  #isClosed = false;

  /** A command runs in `home` unless it has a `cwd`. */
  constructor(config: McpServerConfig, home: string, longestCallMs: number, events: LinkEvents) {
    this.#config = config;
    this.#client.onclose = () => {
      this.#isClosed = true;
    };
    this.#client.setNotificationHandler(ToolListChangedNotificationSchema, () => events.toolsChanged());
    if ('url' in config) {
      const requestInit = { headers: config.headers };
      this.#transport = new StreamableHTTPClientTransport(new URL(config.url), {
        requestInit,
        // The SDK goes on reading the answer to a call that was given up. Only the stream of notifications is meant to last.
        fetch: (url, init) => boundedFetch(url, init, init?.method === 'POST' ? longestCallMs : undefined),
      });
      // A stream that breaks off fails none of the calls that wait on it.
      this.#client.onerror = () => events.failed();
    } else {
      const { command, args = [], cwd = home } = config;
      const env = { ...getDefaultEnvironment(), ...cleanEnvironment(), ...proxyEnvironment(), ...config.env };
      this.#transport = new StdioTransport({ argv: [command, ...args], cwd, env });
    }
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  open(signal: AbortSignal): Promise<void> {
    // The SDK is not given the signal, since on an abort it would close the connection without waiting.
    signal.throwIfAborted();
    return this.#client.connect(this.#transport, { timeout: dayMs });
  }

  /** Plain requests, since the SDK's `listTools` fails the whole list for one output schema that it cannot compile. */
  async tools(signal: AbortSignal): Promise<RemoteTool[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const found: RemoteTool[] = [];
    let cursor: string | undefined;
    do {
      const request = { method: 'tools/list', params: { cursor } };
      const page = await this.#client.request(request, ListToolsResultSchema, until(signal));
      for (const { name, description = '', inputSchema, annotations, execution } of page.tools) {
        const { $schema: _, ...parameters } = inputSchema;
        const readOnly = annotations?.readOnlyHint === true;
        if (execution?.taskSupport !== 'required')
          found.push({ name, description, parameters: parameters as Json, readOnly });
      }
      cursor = page.tools.length > 0 ? page.nextCursor : undefined;
    } while (cursor && found.length < mostTools);
    return found.slice(0, mostTools);
  }

  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const request = { method: 'tools/call', params: { name, arguments: input } };
    return this.#client.request(request, CallToolResultSchema, until(signal));
  }

  /** Resolves if the server answers at all, even with an error. */
  async ping(signal: AbortSignal): Promise<void> {
    await this.#client.ping(until(signal)).catch((error) => {
      if (!this.isAnswer(error)) throw error;
    });
  }

  /** The server itself answered with this error. */
  isAnswer(error: unknown): boolean {
    return error instanceof McpError && !this.#isClosed;
  }

  /** The server has forgotten this session, so it ran nothing. The protocol says 404, and many servers send 400. */
  isForgotten(error: unknown): boolean {
    const hasSession = 'sessionId' in this.#transport && this.#transport.sessionId !== undefined;
    return hasSession && error instanceof StreamableHTTPError && (error.code === 404 || error.code === 400);
  }

  /** Cause and cure, for the owner. */
  explain(error: unknown): string {
    if (error instanceof StreamableHTTPError) {
      const { code = 0 } = error;
      if (code === 401 || code === 403) return `it answered ${code}. Check its headers. OAuth is not supported.`;
      const answer = code > 0 ? `it answered ${code}` : 'what answered is not MCP';
      return `${answer}. Check its url, which must be a streamable HTTP endpoint, usually ending in /mcp.`;
    }
    const { code, cause } = error as { code?: unknown; cause?: NodeJS.ErrnoException };
    if ('url' in this.#config && cause)
      return `it could not be reached (${cause.code ?? cause.message}). Check its url.`;
    if (code === 'ENOENT')
      return 'its command or its cwd does not exist. Check PATH, and that the arguments are under args.';
    const what = code === ErrorCode.ConnectionClosed ? 'it exited' : oneLine(messageOf(error), 300).replace(/\.$/, '');
    return `${what}.${this.#lastError()}`;
  }

  /** A stack trace ends in frames, and what matters is the line above them. */
  #lastError(): string {
    if (!(this.#transport instanceof StdioTransport)) return '';
    const lines = this.#transport.stderr.trim().split('\n');
    const line = lines.findLast((each) => /error\b.*:/i.test(each) && !/^\s/.test(each)) ?? lines.at(-1);
    return line ? ` It printed: ${line.trim()}` : '';
  }

  /** Fails the calls that still wait. Takes about a second at most. */
  async close(): Promise<void> {
    const transport = this.#transport;
    if ('terminateSession' in transport)
      await waitAtMost(
        closeMs,
        transport.terminateSession().catch(() => {}),
      );
    await transport.close();
    transport.onclose?.();
  }
}
