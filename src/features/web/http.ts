// node:http rather than fetch, which has no way to check the address that it connects to.
import { once } from 'node:events';
import type { IncomingMessage, RequestOptions } from 'node:http';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { webProblems } from './prompts.ts';

const largestMiB = 10;
const smallBytes = 2 ** 20;

const commonHeaders = { 'user-agent': 'Mozilla/5.0 (compatible; Errand)', 'accept-encoding': 'gzip, br' };

/** Follows no redirect. The caller reads the response or destroys it. */
export async function get(
  url: URL,
  options: Pick<RequestOptions, 'lookup' | 'signal'> & { headers: Record<string, string> },
): Promise<IncomingMessage> {
  const client = await (url.protocol === 'https:' ? import('node:https') : import('node:http'));
  // A pooled connection would skip `lookup`.
  const request = client.get(url, { ...options, headers: { ...commonHeaders, ...options.headers }, agent: false });
  // A later error reaches whoever reads the response.
  request.on('error', () => {});
  return (await once(request, 'response'))[0];
}

async function unpacked(response: IncomingMessage): Promise<Readable> {
  const encoding = response.headers['content-encoding']?.toLowerCase() ?? '';
  if (!/^(br|(x-)?gzip|deflate)$/.test(encoding)) return response;
  const { createBrotliDecompress, createUnzip } = await import('node:zlib');
  const unpacker: Transform = encoding === 'br' ? createBrotliDecompress() : createUnzip();
  return pipeline(response, unpacker, () => {});
}

/** The limit is on the unpacked size. A body that is not small is read on only once `makeRoom` resolves. */
export async function bodyOf(response: IncomingMessage, makeRoom?: () => Promise<void>): Promise<Buffer> {
  const check = (bytes: number): void => {
    if (bytes > largestMiB * 2 ** 20) throw new UserError(webProblems.tooLarge(largestMiB));
  };
  const chunks: Buffer[] = [];
  let bytes = 0;
  try {
    check(Number(response.headers['content-length']));
    for await (const chunk of await unpacked(response)) {
      bytes += chunk.length;
      check(bytes);
      if (bytes > smallBytes) await makeRoom?.();
      chunks.push(chunk);
    }
    return Buffer.concat(chunks);
  } finally {
    response.destroy();
  }
}

const causes: Readonly<Record<string, string>> = {
  ENOTFOUND: 'there is no such host',
  EAI_AGAIN: 'its name could not be looked up',
  ECONNREFUSED: 'the connection was refused',
  ECONNRESET: 'the connection broke off',
};

/** Why a request failed, in a few words. */
export function causeOf(error: unknown): string {
  const code = errorCode(error) ?? '';
  return causes[code] ?? (messageOf(error).trim() || code);
}
