// Decides, for the whole process, how its connections are opened.
import { setDefaultAutoSelectFamilyAttemptTimeout } from 'node:net';
import { type Proxies, useProxies } from './proxies.ts';

/** Node's own 250 ms is less than a distant server takes to answer, and the next address may be unreachable. */
const perAddressMs = 2500;

/** Call it before any platform's library is loaded. */
export async function setUpConnections(proxies: Proxies): Promise<void> {
  setDefaultAutoSelectFamilyAttemptTimeout(perAddressMs);
  useProxies(proxies, proxies.http || proxies.https ? (await import('./proxy-agents.ts')).agentFor : undefined);
}
