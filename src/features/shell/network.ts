// What opens the sandbox to a host: a need that was approved with the call, or a grant. Only an owner's counts.
import type { LookupFunction } from 'node:net';
import type { Grant } from '../../authority/grants/grants.ts';
import { covers, network, readNeed } from '../../authority/grants/needs.ts';
import { grantsFor, standingOf } from '../../authority/judgement.ts';
import type { Core } from '../../core.ts';
import type { Scope } from '../../session/scope.ts';
import type { CallScope, Need } from '../../session/tool.ts';
import { publicLookupFor } from '../../util/addresses.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { isAmong, privateHosts } from '../web/settings.ts';
import { privateAddresses } from './settings.ts';

export const opens = (need: Need, host: string): boolean => covers(need, network, { type: 'host', value: host });

export function wasApprovedWith({ authority }: Core, { call }: CallScope, host: string): boolean {
  return call.clearance?.permits?.some(({ need, giver }) => opens(need, host) && authority.isOwner(giver)) ?? false;
}

/** A grant for commands includes the hosts that were on its card. */
export async function grantForHost(
  core: Core,
  { session, call }: CallScope,
  host: string,
  command: string,
): Promise<Grant | undefined> {
  const needsOf = ({ need }: Grant): Need[] =>
    covers(need, 'bash', { type: 'command', value: command }) ? (need.needs ?? []) : [need];
  const grants = await grantsFor(core, await standingOf(core, session), call);
  return grants.find(
    (grant) => core.authority.isOwner(grant.giver) && needsOf(grant).some((need) => opens(need, host)),
  );
}

/** Leaves out what is granted already, which would otherwise cost a card. */
export async function missingNeeds(core: Core, scope: CallScope, needs: string[], command: string): Promise<string[]> {
  const missing: string[] = [];
  for (const entry of needs) {
    if (!/^\s*network\b/i.test(entry))
      throw new UserError(`needs: "${oneLine(entry, 100)}" names no host. Write each as "network(example.com)".`);
    if (!(await grantForHost(core, scope, readNeed(entry, []).pattern ?? '', command))) missing.push(entry);
  }
  return missing;
}

/** Throws at once for an address that is plainly private. A name is judged when it is resolved. */
export function guardFor({ settings }: Pick<Scope, 'settings'>, url: URL): LookupFunction | undefined {
  return settings.get(privateAddresses) || isAmong(url, settings.get(privateHosts)) ? undefined : publicLookupFor(url);
}
