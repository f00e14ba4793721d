// One MCP server, connected when it is needed. Whatever goes wrong fails the calls in hand, and the next starts afresh.
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';
import type { ConfigFile, McpServerConfig } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import { unlessAborted } from '../../util/async.ts';
import { systemClock, within } from '../../util/clock.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Link, RemoteTool } from './link.ts';

/** Long enough for `npx` to download a server. */
const startSeconds = 60;
const callSeconds = 120;
const pingSeconds = 5;

const mayHaveRun = 'The call may or may not have taken effect: check before repeating it.';

interface Host extends Pick<Core, 'clock' | 'config'> {
  warn(message: string): void;
  /** Hears of the server's tools at each connection, and whenever they change. Must not throw. */
  listed(tools: readonly RemoteTool[]): Promise<void>;
}

class TimedOut extends Error {}

export class McpServer {
  readonly #id: string;
  readonly #config: McpServerConfig;
  readonly #host: Host;
  readonly #stopping = new AbortController();
  #link?: Link;
  #opening?: Promise<Link>;
  #probing?: Promise<void>;

  constructor(id: string, config: McpServerConfig, host: Host) {
    this.#id = id;
    this.#config = config;
    this.#host = host;
  }

  /** The cause of a failure may name paths and hosts, so it goes to the log. What is thrown is for the model. */
  async connect(): Promise<Link> {
    await this.#probing;
    if (!this.#opening && this.#link && !this.#link.isClosed) return this.#link;
    this.#opening ??= this.#open().finally(() => {
      this.#opening = undefined;
    });
    return this.#opening;
  }

  async call(tool: string, input: Record<string, unknown>, signal: AbortSignal, again = true): Promise<CallToolResult> {
    const link = await unlessAborted(this.connect(), signal);
    const seconds = this.#config.timeoutSeconds ?? callSeconds;
    try {
      return await this.#within(seconds, signal, (limit) => link.call(tool, input, limit));
    } catch (error) {
      signal.throwIfAborted();
      if (link.isAnswer(error)) return { isError: true, content: [{ type: 'text', text: messageOf(error) }] };
      if (again && link.isForgotten(error)) {
        await this.#drop(link);
        return this.call(tool, input, signal, false);
      }
      this.#probe(link, error);
      throw new UserError(
        error instanceof TimedOut
          ? `The MCP server ${this.#id} did not answer within ${seconds} s. ${mayHaveRun}`
          : `The MCP server ${this.#id} failed during the call. The next call connects again. ${mayHaveRun}`,
      );
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.allSettled([this.#opening, this.#probing, this.#link && this.#drop(this.#link)]);
  }

  async #open(): Promise<Link> {
    const { Link } = await import('./link.ts');
    const longestCallMs = Math.max(this.#config.timeoutSeconds ?? callSeconds, startSeconds) * 1000;
    const link: Link = new Link(this.#config, this.#host.config.resolvePath('.'), longestCallMs, {
      toolsChanged: () => void this.#list(link).catch(() => this.#probe(link)),
      failed: () => this.#opening ?? this.#probe(link),
    });
    this.#link = link;
    try {
      await this.#within(startSeconds, this.#stopping.signal, (limit) => link.open(limit));
      await this.#list(link);
      return link;
    } catch (error) {
      await this.#drop(link, `did not start: ${link.explain(error)}`);
      throw new UserError(
        `The MCP server ${this.#id} is not available, so nothing was done. The owner can see why with "errand doctor".`,
      );
    }
  }

  async #list(link: Link): Promise<void> {
    await this.#host.listed(await this.#within(startSeconds, this.#stopping.signal, (limit) => link.tools(limit)));
  }

  /** One slow call is no reason to end a server that others are using, so it is first asked whether it is there. */
  #probe(link: Link, cause?: unknown): void {
    if (link !== this.#link) return;
    this.#probing ??= this.#within(pingSeconds, this.#stopping.signal, (limit) => link.ping(limit))
      .catch((error) => this.#drop(link, `was lost: ${link.explain(cause ?? error)}`))
      .finally(() => {
        this.#probing = undefined;
      });
  }

  async #drop(link: Link, problem?: string): Promise<void> {
    if (link !== this.#link) return;
    this.#link = undefined;
    if (problem && !this.#stopping.signal.aborted) this.#host.warn(`The MCP server ${this.#id} ${problem}`);
    await link.close();
  }

  #within<T>(seconds: number, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const late = (): Error => new TimedOut(`it did not answer within ${seconds} s`);
    return within({ clock: this.#host.clock, ms: seconds * 1000, signal, late }, work);
  }
}

/** Connects to a server of the config, lists its tools and leaves. Throws a `UserError` with the cure. */
export async function checkMcpServer(config: ConfigFile, id: string): Promise<{ tools: string[] }> {
  const settings = config.values.mcpServers[id];
  if (!settings) throw new UserError(`The config has no MCP server ${id}.`);
  let tools: string[] = [];
  let problem: string | undefined;
  const server = new McpServer(id, settings, {
    config,
    clock: systemClock,
    warn(message) {
      problem = message;
    },
    async listed(found) {
      tools = found.map(({ name }) => name);
    },
  });
  try {
    await server.connect();
    return { tools };
  } catch (error) {
    throw new UserError(problem ?? messageOf(error));
  } finally {
    await server.stop();
  }
}
