// Keeps connections that a model asks for away from this machine and its private network.
import dns, { type LookupAddress, type LookupAllOptions } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import ipaddr from 'ipaddr.js';
import { OwnRefusal, UserError } from './errors.ts';
import { hostOf, isSecure } from './proxies.ts';

const globalUnicast = ipaddr.parseCIDR('2000::/3');
const fakeAddresses = ipaddr.parseCIDR('198.18.0.0/15');
const nat64 = ipaddr.parseCIDR('64:ff9b::/96');

/** An IPv6 address that stands for an IPv4 one is judged as that. Whatever is no address is not public. */
export function isPublicAddress(text: string): boolean {
  if (!isIP(text) || !ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  if (address.match(nat64)) return isPublicAddress(address.toByteArray().slice(12).join('.'));
  return address.match(globalUnicast) && address.range() === 'unicast';
}

export class PrivateAddress extends OwnRefusal {
  constructor(host: string) {
    super(`${host} is a private or local address, which is refused. Use a public one.`);
  }
}

/** A proxy in fake-IP mode answers every name with such an address, and finds the real one by itself. */
const isFake = (address: string): boolean => isIP(address) === 4 && ipaddr.parse(address).match(fakeAddresses);

const isLocalName = (host: string): boolean =>
  /^[^.]*\.?$|\.(localhost|local|localdomain|internal|intranet|lan|home|corp|arpa)\.?$/.test(host);

/**
 * Throws unless a host whose real address only a proxy knows may be reached. Over TLS it may, since a private
 * server has no certificate for a stranger's name.
 */
function refuseUnchecked(url: URL): void {
  if (isLocalName(url.hostname)) throw new PrivateAddress(url.hostname);
  if (!isSecure(url))
    throw new OwnRefusal(
      `Only the proxy knows the address of ${url.hostname}, which may be private, so it is reached over TLS only. Use https:// or wss://.`,
    );
}

function publicAmong(found: LookupAddress[], url: URL): LookupAddress[] {
  const fake = found.filter(({ address }) => isFake(address));
  if (fake.length > 0) refuseUnchecked(url);
  else if (found.length === 0 || !found.every(({ address }) => isPublicAddress(address)))
    throw new PrivateAddress(url.hostname);
  return fake.length > 0 ? fake : found;
}

/**
 * The `lookup` option of a socket to `url`. The addresses that it checks are the ones connected to, so DNS cannot
 * switch them. Sockets skip `lookup` for a host that is already an address, so a private one throws at once.
 */
export function publicLookupFor(url: URL): LookupFunction {
  const host = hostOf(url);
  if (isIP(host) && !isPublicAddress(host)) throw new PrivateAddress(host);
  return (hostname, options, callback) => {
    promisify<string, LookupAllOptions, LookupAddress[]>(dns.lookup)(hostname, { ...options, all: true })
      .then((found) => publicAmong(found, url))
      .then(
        (found) => (options.all ? callback(null, found) : callback(null, found[0]?.address ?? '', found[0]?.family)),
        (error) => callback(error, []),
      );
  };
}

/**
 * What to ask a proxy for, once `lookup` has passed the host. Without TLS that is the checked address. With TLS it
 * is the name, because proxies route by name, and local DNS is often wrong or absent where one is needed.
 */
export async function targetBehindProxy(url: URL, lookup: LookupFunction): Promise<string> {
  const host = hostOf(url);
  try {
    const found = (await promisify(lookup)(host, { all: true })) as LookupAddress[];
    const checked = found.find(({ family }) => family === 4) ?? found[0];
    if (checked && !isSecure(url)) return checked.address;
  } catch (error) {
    if (error instanceof UserError) throw error;
    refuseUnchecked(url);
  }
  return host;
}
