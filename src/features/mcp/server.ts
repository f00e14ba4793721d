// One MCP server, connected when it is needed. Whatever goes wrong fails the calls in hand, and the next starts afresh.
import { type CallToolResult, InsufficientScopeError } from '@modelcontextprotocol/client';
import type { ConfigFile } from '../../config/config.ts';
import type { McpServerConfig } from '../../config/mcp-servers.ts';
import type { Core } from '../../core.ts';
import { unlessAborted } from '../../util/async.ts';
import { systemClock, within } from '../../util/clock.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { problemWith } from './entries.ts';
import { Link } from './link.ts';
import type { RemoteTool } from './remote-tools.ts';
import { type AskOwner, type SignIn, SignInNeeded, signInFor } from './sign-in.ts';
import { isWrongWay, localTransport, remoteTransport, type Way, waysTo } from './transports.ts';

/** Long enough for `npx` to download a server. */
const startSeconds = 60;
const callSeconds = 120;
const pingSeconds = 5;

const mayHaveRun = 'The call may or may not have taken effect: check before repeating it.';

interface Host extends Pick<Core, 'clock' | 'config'> {
  warn(message: string): void;
  askOwner?: AskOwner;
  /** Hears of the server's tools at each connection, and whenever they change. Must not throw. */
  listed(tools: readonly RemoteTool[]): Promise<void>;
}

class TimedOut extends Error {}

type State = { is: 'idle' | 'starting' | 'connected' | 'signedOut' } | { is: 'failed'; problem: string };

export class McpServer {
  readonly signIn?: SignIn;
  readonly #id: string;
  readonly #config: McpServerConfig;
  readonly #host: Host;
  readonly #stopping = new AbortController();
  #link?: Link;
  #opening?: Promise<Link>;
  #probing?: Promise<void>;
  /** Why there is no link. */
  #ended: State = { is: 'idle' };

  constructor(id: string, config: McpServerConfig, host: Host) {
    this.#id = id;
    this.#config = config;
    this.#host = host;
    this.signIn = signInFor(host.config, id, config, host.askOwner);
  }

  get state(): State {
    if (this.#opening) return { is: 'starting' };
    return this.#link && !this.#link.isClosed ? { is: 'connected' } : this.#ended;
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
      if (error instanceof InsufficientScopeError && this.signIn) {
        await this.signIn.widen(error.requiredScope).catch(() => {});
        throw this.#signInNeeded();
      }
      if (error instanceof SignInNeeded) throw await this.#signedOut(link);
      // Another request may have been refused first, which closed the link under this one.
      if (link.isClosed && this.#ended.is === 'signedOut')
        throw new UserError(`The MCP server ${this.#id} needs the owner to sign in again. ${mayHaveRun}`);
      this.#probe(link, error);
      throw new UserError(
        error instanceof TimedOut
          ? `The MCP server ${this.#id} did not answer within ${seconds} s. ${mayHaveRun}`
          : `The MCP server ${this.#id} failed during the call. The next call connects again. ${mayHaveRun}`,
      );
    }
  }

  async signOut(): Promise<void> {
    if (this.#link) await this.#drop(this.#link);
    await this.signIn?.forget();
    this.#ended = { is: 'signedOut' };
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.allSettled([this.#opening, this.#probing, this.#link && this.#drop(this.#link)]);
  }

  /** Tries each way in turn. If none works, the refusal of the first says the most. */
  async #open(): Promise<Link> {
    let problem: string | undefined;
    for (const way of waysTo(this.#config)) {
      let link: Link | undefined;
      let isOpen = false;
      try {
        link = await this.#newLink(way);
        await this.#within(startSeconds, this.#stopping.signal, link.open.bind(link));
        isOpen = true;
        await this.#list(link);
        this.#ended = { is: 'idle' };
        return link;
      } catch (error) {
        if (link && error instanceof SignInNeeded) throw await this.#signedOut(link);
        const triesNext = !isOpen && isWrongWay(error);
        if (!triesNext || !problem) problem = link?.explain(error) ?? messageOf(error);
        if (link) await this.#drop(link);
        if (!triesNext) break;
      }
    }
    this.#report(`did not start: ${problem}`);
    throw new UserError(
      `The MCP server ${this.#id} is not available, so nothing was done. The owner can see why with /mcp.`,
    );
  }

  async #newLink(way: Way): Promise<Link> {
    const config = this.#config;
    const longestCallMs = Math.max(config.timeoutSeconds ?? callSeconds, startSeconds) * 1000;
    const transport =
      'url' in config
        ? remoteTransport(config, way, longestCallMs, this.signIn)
        : await localTransport(this.#host.config, config);
    const link: Link = new Link(transport, way, {
      toolsChanged: () => void this.#list(link).catch(() => this.#probe(link)),
      failed: () => this.#opening ?? this.#probe(link),
    });
    this.#link = link;
    return link;
  }

  async #signedOut(link: Link): Promise<UserError> {
    if (this.#ended.is !== 'signedOut')
      this.#host.warn(
        `The MCP server ${this.#id} needs a sign-in. Send "/mcp login ${this.#id}" to the bot in your DM.`,
      );
    this.#ended = { is: 'signedOut' };
    await this.#drop(link);
    return this.#signInNeeded();
  }

  #signInNeeded(): UserError {
    return new UserError(
      `The MCP server ${this.#id} needs the owner to sign in, so nothing was done. She can with /mcp login ${this.#id}.`,
    );
  }

  #report(problem: string): void {
    this.#ended = { is: 'failed', problem: `It ${problem}` };
    if (!this.#stopping.signal.aborted) this.#host.warn(`The MCP server ${this.#id} ${problem}`);
  }

  async #list(link: Link): Promise<void> {
    await this.#host.listed(await this.#within(startSeconds, this.#stopping.signal, (limit) => link.tools(limit)));
  }

  /** One slow call is no reason to end a server that others are using, so it is first asked whether it is there. */
  #probe(link: Link, cause?: unknown): void {
    if (link !== this.#link) return;
    this.#probing ??= this.#within(pingSeconds, this.#stopping.signal, (limit) => link.ping(limit))
      .catch(async (error) => {
        if (error instanceof SignInNeeded) await this.#signedOut(link);
        else await this.#drop(link, `was lost: ${link.explain(cause ?? error)}`);
      })
      .finally(() => {
        this.#probing = undefined;
      });
  }

  async #drop(link: Link, problem?: string): Promise<void> {
    if (link !== this.#link) return;
    this.#link = undefined;
    if (problem) this.#report(problem);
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
  if ('problems' in settings) throw new UserError(problemWith(config, id, settings));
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
