// One connection to one MCP server.
import {
  type CallToolResult,
  Client,
  ProtocolError,
  SdkErrorCode,
  SseError,
  StreamableHTTPClientTransport,
  type Tool,
  type Transport,
} from '@modelcontextprotocol/client';
import { waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { dayMs } from '../../util/time.ts';
import { extrasOf, listTools, type RemoteTool, withMendedTools } from './remote-tools.ts';
import { SignInFailed } from './sign-in.ts';
import { closeMs, StdioTransport } from './stdio.ts';
import { statusOf, type Way } from './transports.ts';

interface LinkEvents {
  toolsChanged(): void;
  /** Something went wrong that may mean that the server is gone. */
  failed(): void;
}

/** Callers bring their own deadline, so the SDK's is put out of the way. */
const until = (signal: AbortSignal): { signal: AbortSignal; timeout: number } => ({ signal, timeout: dayMs });

export class Link {
  readonly #client: Client;
  readonly #transport: Transport;
  #ownTools: RemoteTool[] = [];
  #isClosed = false;

  constructor(transport: Transport, way: Way, events: LinkEvents) {
    const versionNegotiation = { mode: way === 'discover' ? 'auto' : 'legacy' } as const;
    // The SDK would log to the terminal, where secrets are not masked.
    this.#client = new Client({ name: 'errand', version: '1' }, { versionNegotiation, logger: {} });
    this.#transport = transport;
    this.#client.onclose = () => {
      this.#isClosed = true;
    };
    this.#client.setNotificationHandler('notifications/tools/list_changed', () => events.toolsChanged());
    if (transport instanceof StdioTransport) return;
    // A stream that breaks off fails none of the calls that wait on it. With SSE, the session ends with its stream.
    this.#client.onerror = (error) => (error instanceof SseError ? void this.close() : events.failed());
  }

  get isClosed(): boolean {
    return this.#isClosed;
  }

  get #isModern(): boolean {
    return this.#client.getProtocolEra() === 'modern';
  }

  async open(signal: AbortSignal): Promise<void> {
    // The SDK is not given the signal, since on an abort it would close the connection without waiting.
    signal.throwIfAborted();
    await this.#client.connect(this.#transport, { timeout: dayMs });
    const deliver = this.#transport.onmessage;
    this.#transport.onmessage = (message, extra) => deliver?.(withMendedTools(message), extra);
    // A server that will not report changes is still of use.
    if (this.#isModern && this.#client.getServerCapabilities()?.tools?.listChanged)
      this.#client.listen({ toolsListChanged: true }).catch(() => {});
  }

  async tools(signal: AbortSignal): Promise<RemoteTool[]> {
    this.#ownTools = await listTools(this.#client, until(signal));
    return [...this.#ownTools, ...extrasOf(this.#client, this.#ownTools).map(({ run: _, ...extra }) => extra)];
  }

  call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const extra = extrasOf(this.#client, this.#ownTools).find((each) => each.name === name);
    if (extra) return extra.run(this.#client, input, until(signal));
    // The schema says which arguments the newest revision repeats in headers.
    const inputSchema = this.#ownTools.find((each) => each.name === name)?.parameters ?? { type: 'object' };
    const toolDefinition = { name, inputSchema } as Tool;
    return this.#client.callTool({ name, arguments: input }, { ...until(signal), toolDefinition });
  }

  /** Resolves if the server answers at all, even with an error. The newest revision has no ping. */
  async ping(signal: AbortSignal): Promise<void> {
    await this.#client[this.#isModern ? 'discover' : 'ping'](until(signal)).catch((error) => {
      if (!this.isAnswer(error)) throw error;
    });
  }

  /** The server itself answered with this error. */
  isAnswer(error: unknown): boolean {
    return error instanceof ProtocolError && !this.#isClosed;
  }

  /** The server has forgotten this session, so it ran nothing. The protocol says 404, and many servers send 400. */
  isForgotten(error: unknown): boolean {
    return this.#transport.sessionId !== undefined && [400, 404].includes(statusOf(error) ?? 0);
  }

  /** Cause and cure, for the owner. */
  explain(error: unknown): string {
    if (error instanceof SignInFailed)
      return `it answered 401. Check its headers. If it uses OAuth, it may need oauth.clientId: ${error.message}.`;
    const { code, cause } = error as { code?: unknown; cause?: NodeJS.ErrnoException };
    const status = statusOf(error);
    const checkUrl = 'Check its url, which usually ends in /mcp or /sse.';
    if (status === 401 || status === 403) return `it answered ${status}. Check its headers.`;
    if (status) return `it answered ${status}. ${checkUrl}`;
    if (code === SdkErrorCode.ClientHttpUnexpectedContent) return `what answered is not MCP. ${checkUrl}`;
    if (!(this.#transport instanceof StdioTransport) && cause)
      return `it could not be reached (${cause.code ?? cause.message}). Check its url.`;
    if (code === 'ENOENT') return 'its command or its cwd does not exist. Check PATH.';
    const hasExited = code === SdkErrorCode.ConnectionClosed;
    return `${hasExited ? 'it exited' : oneLine(messageOf(error), 300).replace(/\.$/, '')}.${this.#lastError()}`;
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
    if (transport instanceof StreamableHTTPClientTransport)
      await waitAtMost(
        closeMs,
        transport.terminateSession().catch(() => {}),
      );
    await transport.close();
    transport.onclose?.();
    await this.#client.close();
  }
}
