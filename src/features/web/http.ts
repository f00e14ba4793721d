// The requests of fetch and search, with limits on how much of their responses is held in memory.
import type { IncomingMessage } from 'node:http';
import { errorCode, messageOf, UserError } from '../../util/errors.ts';
import { fairLimit, type Requester } from '../../util/fair-limit.ts';
import { decompressed, type RequestOptions, send } from '../../util/http.ts';

const largestMiB = 10;
const smallBytes = 2 ** 20;

const commonHeaders = { 'user-agent': 'Mozilla/5.0 (compatible; Errand)', 'accept-encoding': 'gzip, br' };

/** Follows no redirect. The caller reads the response or destroys it. */
export function get(url: URL, options: RequestOptions): Promise<IncomingMessage> {
  return send(url, { ...options, headers: { ...commonHeaders, ...options.headers } });
}

/** A large page takes several times its size until its text has been cut down, so few are in hand at once. */
const inTurn = fairLimit(3);

/** Runs `work`, which calls `makeRoom` before it reads much. That waits for a free slot, which is held to the end. */
export async function withRoom<Result>(
  requester: Requester,
  work: (makeRoom: () => Promise<void>) => Promise<Result>,
): Promise<Result> {
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  let entering: Promise<void> | undefined;
  const makeRoom = (): Promise<void> => {
    entering ??= new Promise((enter) => {
      void inTurn(requester, () => {
        enter();
        return left;
      });
    });
    return entering;
  };
  return work(makeRoom).finally(leave);
}

/** The limit is on the unpacked size. A body that is not small is read on only once `makeRoom` resolves. */
export async function bodyOf(response: IncomingMessage, makeRoom?: () => Promise<void>): Promise<Buffer> {
  const check = (bytes: number): void => {
    if (bytes > largestMiB * 2 ** 20)
      throw new UserError(`The response is larger than ${largestMiB} MB, so it was not read.`);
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

/** Whether `causeOf` has words of its own for this. Other errors may repeat a server's, such as its certificate's. */
export const isPlainFailure = (error: unknown): boolean => (errorCode(error) ?? '') in causes;

/** Why a request failed, in a few words. */
export function causeOf(error: unknown): string {
  const code = errorCode(error) ?? '';
  return causes[code] ?? (messageOf(error).trim() || code);
}
