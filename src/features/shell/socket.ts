import type { LookupFunction } from 'node:net';
import { PassThrough } from 'node:stream';
import { WebSocket } from 'ws';
import { messageOf } from '../../util/errors.ts';
import { connectionOptions } from '../../util/http.ts';
import type { JobHandle } from './handle.ts';
import { jobEnds } from './prompts.ts';
import type { JobEnd } from './records.ts';

const normalClosure = 1000;

/** Connects once `admitted` resolves. Each message becomes a line of output. Redirects are not followed. */
export function openSocket(url: URL, admitted: Promise<LookupFunction | undefined>): JobHandle {
  const output = new PassThrough();
  const killed = new AbortController();

  function listen(lookup?: LookupFunction): Promise<JobEnd> {
    killed.signal.throwIfAborted();
    const limits = { handshakeTimeout: 15_000, maxPayload: 2 ** 20 };
    const socket = new WebSocket(url, { ...connectionOptions(url, lookup), ...limits });
    killed.signal.addEventListener('abort', () => socket.terminate());
    socket.on('message', (data: Buffer, isBinary) => {
      if (output.writable) output.write(`${isBinary ? `[${data.length} bytes of binary data]` : data}\n`);
    });
    return new Promise((resolve, reject) => {
      socket.on('error', reject);
      socket.once('close', (code) => resolve({ summary: jobEnds.closed(code), ok: code === normalClosure }));
    });
  }

  const ended = admitted
    .then(listen)
    .catch((error) => ({ summary: jobEnds.failed(messageOf(error)) }))
    .finally(() => output.end());
  return { output, ended, kill: () => killed.abort() };
}
