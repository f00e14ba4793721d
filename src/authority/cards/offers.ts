// The buttons of an approval card, and what each of them grants.

import type { Need } from '../../session/tool.ts';
import { allTools } from '../../session/toolbox.ts';
import { distinctNeeds, grantNameOf, narrowestNeed, network } from '../grants/needs.ts';
import { type Judgement, type JudgeServices, permissionOf, type Question, type Standing } from '../judgement.ts';
import type { Choice } from './card.ts';
import { cardTexts } from './texts.ts';

export type Asking = Judgement & { ruling: Question };
/** Calls that share a card, with the one that needs the highest rank first. */
export type Batch = readonly [Asking, ...Asking[]];

/** What each choice beyond Approve grants. `always` lasts for the chat, and the others for the task. */
export type Offers = Partial<Record<'grant' | 'edit' | 'read' | 'always', Need[]>>;

export const isEscalated = ({ ruling }: Asking): boolean => ruling.causes.includes('escalation');

/** What would have spared this call its card: its whole tool, or no more than the call suggests. */
export function needsOf({ tool, intent, needs, madeUp, ruling }: Asking, breadth: 'tool' | 'call'): Need[] {
  const hosts = ruling.causes.includes('outflow') ? madeUp.map(({ host }) => ({ tool: network, pattern: host })) : [];
  if (ruling.causes.every((cause) => cause === 'outflow')) return hosts;
  const own = narrowestNeed(grantNameOf(tool), breadth === 'call' ? intent.target : undefined);
  return [{ ...own, ...(needs.length > 0 && { needs }) }, ...hosts];
}

export async function offersOf(services: JudgeServices, { root }: Standing, batch: Batch): Promise<Offers> {
  const [first] = batch;
  if (first.caution?.alwaysAsk || first.intent.owners) return {};
  const all = (breadth: 'tool' | 'call'): Need[] => distinctNeeds(batch.flatMap((each) => needsOf(each, breadth)));
  const asGrants = (names: readonly string[]): Need[] => names.map((tool) => ({ tool }));
  const grant = distinctNeeds([...all('tool'), ...asGrants(batch.flatMap(({ tool }) => tool.grant?.subsumes ?? []))]);
  // A job that starts by reading usually goes on to edit, and should not take a second card for that.
  const editor = allTools(services.features).find((tool) => grant.some((need) => need.tool === tool.grant?.implies));
  const ranks = await Promise.all(first.actor.people.map((person) => services.authority.rankOf(person, root.address)));
  const mayEdit = editor && ranks.some((rank) => services.authority.allows(rank, permissionOf(editor)));
  const edit = mayEdit ? distinctNeeds([...grant, { tool: grantNameOf(editor) }]) : grant;
  // One that starts by writing goes on to read, which takes a card only in a group.
  const implied = root.address.type === 'group' ? batch.flatMap(({ tool }) => tool.grant?.implies ?? []) : [];
  const read = distinctNeeds([...grant, ...asGrants(implied)]);
  return {
    grant,
    ...(edit.length > grant.length && { edit }),
    ...(read.length > grant.length && { read }),
    ...(!isEscalated(first) && { always: all('call') }),
  };
}

export function choicesOf(offers: Offers): Choice[] {
  const ids = ['approve', ...(Object.keys(offers) as (keyof Offers)[]), 'deny'] as const;
  return ids.map((id) => ({ id, label: cardTexts.choices[id] }));
}
