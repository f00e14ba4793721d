import type { LookupFunction } from 'node:net';
import { PassThrough } from 'node:stream';
import { WebSocket } from 'ws';
import { publicLookupFor } from '../../util/addresses.ts';
import { connectionOptions } from '../../util/http.ts';
import type { JobHandle, Opener } from './handle.ts';
import { jobEnds } from './prompts.ts';
import type { JobEnd } from './records.ts';

const normalClosure = 1000;

/** Throws at once for an address that is plainly private. A name is judged when it is resolved. */
export function socketTo(url: URL, allowPrivate: boolean): Opener {
  const lookup = allowPrivate ? undefined : publicLookupFor(url);
  return async () => connect(url, lookup);
}

/** Each message becomes a line of output. Redirects are not followed. */
function connect(url: URL, lookup?: LookupFunction): JobHandle {
  const socket = new WebSocket(url, {
    ...connectionOptions(url, lookup),
    handshakeTimeout: 15_000,
    maxPayload: 2 ** 20,
  });
  const output = new PassThrough();
  socket.on('message', (data: Buffer, isBinary) => {
    if (output.writable) output.write(`${isBinary ? `[${data.length} bytes of binary data]` : data}\n`);
  });
  const ended = new Promise<JobEnd>((resolve) => {
    socket.on('error', (error) => resolve({ summary: jobEnds.failed(error.message) }));
    socket.once('close', (code) => {
      output.end();
      resolve({ summary: jobEnds.closed(code), ok: code === normalClosure });
    });
  });
  return { output, ended, kill: () => socket.terminate() };
}
