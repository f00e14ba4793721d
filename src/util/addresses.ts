// Keeps connections that a model asks for away from this machine and its private network.
import { lookup } from 'node:dns';
import { isIP, type LookupFunction } from 'node:net';
import ipaddr from 'ipaddr.js';
import { UserError } from './errors.ts';

const globalUnicast = ipaddr.parseCIDR('2000::/3');
const nat64 = ipaddr.parseCIDR('64:ff9b::/96');

/** An IPv6 address that stands for an IPv4 one is judged as that. Whatever is no address is not public. */
export function isPublicAddress(text: string): boolean {
  if (!isIP(text) || !ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  if (address.kind() === 'ipv4') return address.range() === 'unicast';
  if (address.match(nat64)) return isPublicAddress(address.toByteArray().slice(12).join('.'));
  return address.match(globalUnicast) && address.range() === 'unicast';
}

class PrivateAddress extends UserError {
  constructor(host: string) {
    super(`${host} is a private or local address, which is refused. Use a public one.`);
  }
}

/** Sockets skip `lookup` for a host that is already an address, so call this too, on each URL and redirect. */
export function refusePrivateLiteral({ hostname }: URL): void {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (isIP(host) && !isPublicAddress(host)) throw new PrivateAddress(host);
}

/** The `lookup` option of a socket. The addresses that it checks are the ones connected to, so DNS cannot switch them. */
export const publicLookup: LookupFunction = (hostname, options, callback) => {
  lookup(hostname, { ...options, all: true }, (error, found) => {
    if (error) return callback(error, []);
    const [first] = found;
    if (!first || !found.every(({ address }) => isPublicAddress(address)))
      return callback(new PrivateAddress(hostname), []);
    return options.all ? callback(null, found) : callback(null, first.address, first.family);
  });
};
