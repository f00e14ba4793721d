// The buttons of an approval card, and what each of them grants.

import type { Scope } from '../../session/scope.ts';
import type { Need, Tool } from '../../session/tool.ts';
import { accessTo, allTools } from '../../session/toolbox.ts';
import { distinctNeeds, grantNameOf, narrowestNeed, network } from '../grants/needs.ts';
import { isGrantable, type Judgement, type JudgeServices, permissionOf, type Question } from '../judgement.ts';
import type { Choice } from './card.ts';
import { cardTexts } from './texts.ts';

export type Asking = Judgement & { ruling: Question };
/** Calls that share a card, with the one that needs the highest rank first. */
export type Batch = readonly [Asking, ...Asking[]];

/** What each choice beyond Approve grants. `always` lasts for the chat, and the others for the task. */
export type Offers = Partial<Record<'grant' | 'files' | 'shell' | 'always', Need[]>>;

export const isEscalated = ({ ruling }: Asking): boolean => ruling.causes.includes('escalation');

/** What would have spared this call its card: its whole tool, or no more than the call suggests. */
export function needsOf({ tool, intent, needs, madeUp, ruling }: Asking, breadth: 'tool' | 'call'): Need[] {
  const hosts = ruling.causes.includes('outflow') ? madeUp.map(({ host }) => ({ tool: network, pattern: host })) : [];
  if (ruling.causes.every((cause) => cause === 'outflow')) return hosts;
  const own = narrowestNeed(grantNameOf(tool), breadth === 'call' ? intent.target : undefined);
  return [{ ...own, ...(needs.length > 0 && { needs }) }, ...hosts];
}

const asNeeds = (names: readonly string[]): Need[] => names.map((tool) => ({ tool }));

/**
 * A job that begins with one file tool usually goes on to the others and to the shell, and should take no second card
 * for that. To keep the card short, it offers only the widest of these that a participant could grant.
 */
async function widerOffer(services: JudgeServices, scope: Scope, [first]: Batch, grant: Need[]): Promise<Offers> {
  const { authority, features } = services;
  const ranks = await Promise.all(first.actor.people.map((person) => authority.rankOf(person, scope.session.address)));
  const mayGrant = (tool: Tool): boolean =>
    accessTo(features, scope, tool) !== 'withdrawn' && ranks.some((rank) => authority.allows(rank, permissionOf(tool)));
  const tools = allTools(features).filter(mayGrant);

  const offer = (id: keyof Offers, tool: Tool | undefined, others: readonly string[] = []): Offers | undefined => {
    const family = tool ? [grantNameOf(tool), ...others] : [];
    const isHeld = (name: string): boolean => grant.some((need) => need.tool === name);
    if (!family.some(isHeld) || family.every(isHeld)) return undefined;
    return { [id]: distinctNeeds([...grant, ...asNeeds(family)]) };
  };
  const shell = tools.find((tool) => tool.grant?.subsumes);
  const ofShell = offer('shell', shell, shell?.grant?.subsumes);
  if (ofShell && (await shell?.grant?.isOfferedAhead?.())) return ofShell;
  const editor = tools.find((tool) => tool.grant?.implies);
  return offer('files', editor, [editor?.grant?.implies ?? '']) ?? {};
}

export async function offersOf(services: JudgeServices, scope: Scope, batch: Batch): Promise<Offers> {
  const [first] = batch;
  const grantable = batch.filter((each) => isGrantable(each, each.ruling));
  if (grantable.length === 0 || first.intent.owners) return {};
  const all = (breadth: 'tool' | 'call'): Need[] => distinctNeeds(grantable.flatMap((each) => needsOf(each, breadth)));
  const subsumed = asNeeds(grantable.flatMap(({ tool }) => tool.grant?.subsumes ?? []));
  const grant = distinctNeeds([...all('tool'), ...subsumed]);
  return {
    grant,
    ...(await widerOffer(services, scope, batch, grant)),
    ...(!isEscalated(first) && { always: all('call') }),
  };
}

export function choicesOf(offers: Offers): Choice[] {
  const ids = ['approve', ...(Object.keys(offers) as (keyof Offers)[]), 'deny'] as const;
  return ids.map((id) => ({ id, label: cardTexts.choices[id] }));
}
