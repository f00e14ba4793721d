// Gets what is at an address that a model chose. Every hop is checked, and connects to the address that was checked.
import { type IncomingMessage, STATUS_CODES } from 'node:http';
import { matchesHost } from '../../authority/grants/patterns.ts';
import { PrivateAddress, publicLookupFor } from '../../util/addresses.ts';
import { OwnRefusal, UserError } from '../../util/errors.ts';
import { redirectStatuses } from '../../util/http.ts';
import { bodyOf, causeOf, get, isPlainFailure } from './http.ts';
import { isAmong } from './settings.ts';

const mostRedirects = 5;
const headers = { accept: 'text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5' };

export interface Download {
  /** Where the redirects ended. */
  url: URL;
  contentType: string;
  content: Buffer;
}

function webUrl(text: string, base?: URL): URL {
  const url = URL.parse(text, base?.href);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new OwnRefusal(
      'Only http:// and https:// addresses can be fetched, and this is, or redirects to, something else.',
    );
  if (url.username || url.password)
    throw new OwnRefusal('An address with a user name or password in it is not fetched.');
  return url;
}

/** People leave out the scheme, and chat apps put brackets round links. */
export function parseUrl(typed: string): URL {
  const text = typed.trim().replace(/^<(.*)>$/, '$1');
  return webUrl(/^[a-z][\w+.-]*:(?!\d+(?:[/?#]|$))/i.test(text) ? text : `https://${text}`);
}

function open(url: URL, privateHosts: readonly string[], signal: AbortSignal): Promise<IncomingMessage> {
  if (isAmong(url, privateHosts)) return get(url, { headers, signal });
  return get(url, { headers, signal, lookup: publicLookupFor(url) });
}

/** Gives an `OwnRefusal` only until a server has answered, since from then on the address may be the server's words. */
function explain(error: unknown, { host }: URL, hasAnswered: boolean): UserError {
  if (error instanceof OwnRefusal && hasAnswered) return new UserError(error.message);
  // Where a redirect leads is the page's choice, so the owner is invited to open only the first host.
  if (error instanceof PrivateAddress)
    return new OwnRefusal(`${error.message} Or the owner can add ${host} to the setting web.privateHosts.`);
  if (error instanceof UserError) return error;
  const text = `${host} could not be read: ${causeOf(error)}. Check the address.`;
  return !hasAnswered && isPlainFailure(error) ? new OwnRefusal(text) : new UserError(text);
}

/** With `only`, the address may hold private data, so no redirect may carry it to any other host. */
export async function download(
  first: URL,
  { privateHosts, only }: { privateHosts: readonly string[]; only?: readonly string[] },
  signal: AbortSignal,
  makeRoom?: () => Promise<void>,
): Promise<Download> {
  let url = first;
  let hasAnswered = false;
  try {
    for (let hops = 0; hops <= mostRedirects; hops++) {
      const response = await open(url, privateHosts, signal);
      hasAnswered = true;
      const { statusCode: status = 0 } = response;
      const { location, 'content-type': contentType = '' } = response.headers;
      if (status < 300) return { url, contentType, content: await bodyOf(response, makeRoom) };
      response.destroy();
      if (!location || !redirectStatuses.includes(status)) {
        const advice = status === 404 ? 'Check the address.' : 'Try another source.';
        throw new UserError(`${url.host} answered ${status} (${STATUS_CODES[status] ?? 'an error'}). ${advice}`);
      }
      // Node reads headers as Latin-1, and browsers read this one as UTF-8.
      url = webUrl(Buffer.from(location, 'latin1').toString(), url);
      const { host, href } = url;
      if (only && !only.some((pattern) => matchesHost(host, pattern)))
        throw new UserError(
          `It redirects to another host, which was not followed: ${href}. Fetch that if you need it.`,
        );
    }
  } catch (error) {
    throw explain(error, url, hasAnswered);
  }
  throw new UserError(
    `The page redirects more than ${mostRedirects} times, perhaps to set a cookie or to log in. Try another source.`,
  );
}
