// Speaks MCP with a local program. It stands in for the SDK's transport, which would start the process by itself.
import { once } from 'node:events';
import { type JSONRPCMessage, ReadBuffer, serializeMessage, type Transport } from '@modelcontextprotocol/client';
import { waitAtMost } from '../../util/async.ts';
import { type Program, type Subprocess, startProcess } from '../../util/isolation.ts';

const keptStderr = 4000;

/** How long a server is given to end its session before it is cut off. */
export const closeMs = 1000;

export class StdioTransport implements Transport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** The end of what the program has printed there. */
  stderr = '';
  readonly #program: Program;
  readonly #buffer = new ReadBuffer();
  #started?: Promise<{ child: Subprocess }>;

  constructor(program: Program) {
    this.#program = program;
  }

  async start(): Promise<void> {
    this.#started = startProcess(this.#program);
    const { child } = await this.#started;
    child.stdout.on('data', (chunk) => this.#receive(chunk));
    child.stderr.on('data', (chunk) => {
      this.stderr = (this.stderr + chunk).slice(-keptStderr);
    });
    child.once('close', () => this.onclose?.());
  }

  async send(message: JSONRPCMessage): Promise<void> {
    (await this.#started)?.child.stdin.write(serializeMessage(message));
  }

  /** The end of its input asks a server to exit. */
  async close(): Promise<void> {
    const { child } = (await this.#started?.catch(() => undefined)) ?? {};
    if (!child || child.exitCode !== null || child.signalCode !== null) return;
    child.stdin.end();
    await waitAtMost(closeMs, once(child, 'exit'));
    child.kill('SIGKILL');
  }

  #receive(chunk: Buffer): void {
    try {
      this.#buffer.append(chunk);
    } catch {
      // The message is too large, and whoever waits for it would never get an answer.
      void this.close();
    }
    for (;;) {
      try {
        const message = this.#buffer.readMessage();
        if (!message) return;
        this.onmessage?.(message);
      } catch {
        // Servers print banners and logs among their messages.
      }
    }
  }
}
