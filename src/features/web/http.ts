import type { IncomingMessage } from 'node:http';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { decompressed, type RequestOptions, send } from '../../util/http.ts';
import { webProblems } from './prompts.ts';

const largestMiB = 10;
const smallBytes = 2 ** 20;

const commonHeaders = { 'user-agent': 'Mozilla/5.0 (compatible; Errand)', 'accept-encoding': 'gzip, br' };

/** Follows no redirect. The caller reads the response or destroys it. */
export function get(url: URL, options: RequestOptions): Promise<IncomingMessage> {
  return send(url, { ...options, headers: { ...commonHeaders, ...options.headers } });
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
    for await (const chunk of decompressed(response)) {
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
