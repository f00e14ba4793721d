// Where a card goes that a group must not see.
import { type Address, addressKey, dmOf, type Person, splitPersonId } from '../../chat.ts';
import type { Kernel } from '../../session/kernel.ts';
import { newChat } from '../../session/records.ts';
import { languageFor } from '../../session/settings.ts';
import type { Authority } from '../authority.ts';
import type { Card, Route } from './card.ts';

interface Services extends Pick<Kernel, 'settings'> {
  readonly authority: Authority;
  readonly platforms: { has(platform: string): boolean };
}

export function isOwnersDm(authority: Authority, address: Address): boolean {
  return address.type === 'dm' && authority.isOwner({ id: `${address.platform}:${address.chat}` });
}

/** Her DM with the bot that she used, and the terminal if it is open. The console lists every card by itself. */
export async function ownerRoutes(services: Services, origin: Address, askers: readonly Person[]): Promise<Route[]> {
  const { authority, platforms } = services;
  const onPlatform = (id: string): boolean => splitPersonId(id).platform === origin.platform;
  const present = askers
    .filter((person) => authority.isOwner(person) && onPlatform(person.id))
    .map((person) => person.id);
  const known = [...authority.owners, `${origin.platform}:owner`].filter(
    (id) => onPlatform(id) && authority.isOwner({ id }),
  );
  const accounts = [present, known, reachableOwners(services)].find((ids) => ids.length > 0) ?? [];
  const dms = isOwnersDm(authority, origin) ? [origin] : accounts.map(dmOf);
  return routesTo(services, [...dms, ...(platforms.has('terminal') ? [dmOf('terminal:owner')] : [])], askers);
}

export const isPrivate = ({ audience }: Pick<Card, 'audience'>): boolean =>
  audience.who === 'owner' || (audience.who === 'capable' && audience.privately === true);

/** Gives nothing for a card that belongs in the chat that asked. */
export async function privateRoutes(
  services: Services,
  origin: Address,
  card: Pick<Card, 'audience' | 'askers'>,
): Promise<Route[] | undefined> {
  const { audience, askers } = card;
  if (audience.who === 'owner') return ownerRoutes(services, origin, askers);
  if (audience.who !== 'capable' || !audience.privately || origin.type === 'dm') return undefined;
  const ranks = await Promise.all(askers.map((person) => services.authority.rankOf(person, origin)));
  const highest = askers.filter((person, index) => !person.anonymous && ranks[index] === Math.max(...ranks));
  return highest.length > 0
    ? routesTo(
        services,
        highest.map(({ id }) => dmOf(id)),
        askers,
      )
    : ownerRoutes(services, origin, []);
}

/** Each owner's DM, and the terminal if it is open. */
export function ownersDms(services: Services): Promise<Route[]> {
  const terminal = services.platforms.has('terminal') ? ['terminal:owner'] : [];
  const reachable = reachableOwners(services);
  // Just after the start no platform is served yet, and the outbox keeps a message until one is.
  return routesTo(services, [...(reachable.length > 0 ? reachable : services.authority.owners), ...terminal].map(dmOf));
}

/** The owners' other DMs, for when a card has failed to arrive. */
export function untriedRoutes(services: Services, tried: readonly Route[]): Promise<Route[]> {
  const keys = tried.map(({ address }) => addressKey(address));
  const dms = reachableOwners(services).map(dmOf);
  return routesTo(
    services,
    dms.filter((address) => !keys.includes(addressKey(address))),
  );
}

function reachableOwners({ authority, platforms }: Services): string[] {
  return authority.owners.filter((id) => platforms.has(splitPersonId(id).platform));
}

/** An asker's own DM follows her language, even if she has never written there. */
function routesTo(
  { settings }: Services,
  addresses: readonly Address[],
  askers: readonly Person[] = [],
): Promise<Route[]> {
  const distinct = new Map(addresses.map((address) => [addressKey(address), address]));
  return Promise.all(
    [...distinct.values()].map(async (address) => ({
      address,
      language: languageFor(
        await settings.of(newChat(address, '', 0)),
        askers.find(({ id }) => addressKey(dmOf(id)) === addressKey(address)),
      ),
    })),
  );
}
