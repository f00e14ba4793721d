// What happens when a card does not arrive.
import { type Address, addressKey, dmOf, isLocal } from '../../chat.ts';
import { failures, retry, send } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { readCardTag } from './card.ts';
import { type CardServices, type Cards, reroute, showCard } from './cards.ts';
import { isPrivate, untriedRoutes } from './routes.ts';
import { cardTexts } from './texts.ts';

type Services = CardServices & { readonly cards: Cards };

/** Tries the owner's other DMs, and once there are none, tells the chat that asked what would help. */
export async function routeAround(services: Services, tag: string | undefined, failedAt: Address): Promise<Change[]> {
  const card = await services.cards.get(readCardTag(tag)?.id ?? '');
  const isFailed = (address: Address): boolean => addressKey(address) === addressKey(failedAt);
  if (!card || !isPrivate(card) || !card.routes.some((route) => isFailed(route.address) && !route.failed)) return [];

  const routes = card.routes.map((route) => (isFailed(route.address) ? { ...route, failed: true } : route));
  if (routes.some((route) => !route.failed && !isLocal(route.address.platform))) return [reroute(card, routes)];

  const others = await untriedRoutes(services, routes);
  const changes = [reroute(card, [...routes, ...others]), ...others.flatMap((route) => showCard(card, route))];
  const root = await services.sessions.get(card.rootId);
  if (others.length > 0 || !root) return changes;
  const text = cardTexts.ownerUnreachable[(await services.settings.of(root)).get(language)];
  return [...changes, ...send(root.address, { text })];
}

/** The owner has just written in this DM, so the cards that failed to reach it can now, if they are still open. */
export async function redeliverCards({ store, cards }: Services, address: Address): Promise<Change[]> {
  const changes: Change[] = [];
  for (const failure of await failures(store, address)) {
    const id = readCardTag(failure.tag)?.id;
    if (id && (await cards.get(id))) changes.push(...retry(failure));
  }
  return changes;
}

/** A message's id means nothing in a group's new chat, so its open cards are shown there again. */
export async function followGroup({ cards }: Services, rootId: string, to: Address): Promise<Change[]> {
  const inGroup = (await cards.ofTree(rootId)).filter((card) => !isPrivate(card));
  return inGroup.flatMap((card) => {
    const routes = card.routes.map((route) => ({ ...route, address: { ...route.address, chat: to.chat } }));
    return [reroute(card, routes), ...routes.flatMap((route) => showCard(card, route))];
  });
}

const terminalBacklog = 20;

/** A terminal starts with a blank screen, so the cards that are still open are shown again. */
export async function showInTerminal({ cards, settings }: Services): Promise<Change[]> {
  const terminal = { address: dmOf('terminal:owner'), language: settings.global.get(language) };
  return (await cards.newest(terminalBacklog)).reverse().flatMap((card) => {
    const elsewhere = card.routes.filter(({ address }) => address.platform !== 'terminal');
    const belongs = card.audience.who === 'owner' || elsewhere.length < card.routes.length;
    return belongs ? [reroute(card, [...elsewhere, terminal]), ...showCard(card, terminal)] : [];
  });
}
