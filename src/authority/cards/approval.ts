// The card for calls that need an approval: who may answer it, what it says, and what each of its buttons grants.
// It hides nothing, and nothing in it can pass for one of its own lines.

import { mergeOrigins, outsideSourceOf } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import type { Need, Tool } from '../../session/tool.ts';
import { allTools } from '../../session/toolbox.ts';
import { oneLine } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { describeNeed, distinctNeeds, grantNameOf, narrowestNeed, network } from '../grants/needs.ts';
import { type Judgement, type JudgeServices, permissionOf, type Question, type Standing } from '../judgement.ts';
import type { Audience, Card, Choice } from './card.ts';
import { indented, showPerson, subtaskLine } from './lines.ts';
import { cardTexts, approvalTexts as texts } from './texts.ts';

export type Asking = Judgement & { ruling: Question };
/** Calls that share a card, with the one that needs the highest rank first. */
export type Batch = readonly [Asking, ...Asking[]];

/** What each choice beyond Approve grants. `always` lasts for the chat, and the others for the task. */
export type Offers = Partial<Record<'grant' | 'edit' | 'read' | 'always', Need[]>>;

/** Leaves room for the rest of the card in the shortest message that a platform takes. */
const longest = { calls: 900, needs: 300, always: 200 };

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

export function audienceOf(batch: Batch): Audience {
  const [{ ruling, intent }] = batch;
  if (ruling.ofOwner) return { who: 'owner' };
  const needs = batch.map(({ permission }) => permission);
  // Arguments that were written from private results must not be shown to the group.
  const privately = batch.some(({ call }) => call.origin.private);
  return { who: 'capable', needs, rank: ruling.rank, owners: intent.owners, privately };
}

async function showCall({ tool, call }: Asking): Promise<Text> {
  const shown = (await tool.present?.(call.input)) ?? call.input ?? {};
  const fields = Object.entries(shown)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `• ${indented(`${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`)}`);
  return lines(texts.call(call.name, tool.grant?.words), ...fields);
}

/** Says what makes the card necessary, as in "this chat holds words from two members and a web page". */
async function reasonsOf({ authority }: JudgeServices, { root }: Standing, batch: Batch): Promise<Text[]> {
  const [{ intent, ruling }] = batch;
  const causes = new Set(batch.flatMap((each) => each.ruling.causes));
  const { voices } = mergeOrigins(batch.map(({ call }) => call.origin));
  const people = voices.filter((voice) => !outsideSourceOf(voice) && !intent.owners?.includes(voice));
  const members = (await authority.ranksOfVoices(people, root.address)).filter((rank) => rank < ruling.rank).length;
  const sources = voices.flatMap((voice) => outsideSourceOf(voice) ?? []);
  const hosts = [...new Set(batch.flatMap(({ madeUp }) => madeUp.map(({ host }) => host)))];
  return [
    (causes.has('voices') || causes.has('outflow')) && texts.because.voices(members, sources),
    causes.has('outflow') && texts.because.outflow(oneLine(hosts.join(', '), 120)),
    causes.has('participants') && !causes.has('voices') && texts.because.participants,
    causes.has('confirmation') && texts.because.confirmation,
  ].filter((reason) => reason !== false);
}

function listed(heading: Text, needs: readonly Need[], tools: readonly Tool[]): Text | undefined {
  const words = needs.map((need) => describeNeed(need, tools));
  if (words.length === 0) return undefined;
  return compose((language) => heading[language] + indented(words.map((each) => each[language]).join('; ')));
}

/** `granted` is what approving it grants, where that is not the calls' own `needs`. */
export async function approvalText(
  services: JudgeServices,
  { session }: Scope,
  standing: Standing,
  batch: Batch,
  { heading, offers = {}, granted }: { heading: Text; offers?: Offers; granted?: Need[] },
): Promise<Pick<Card, 'text' | 'attachment'>> {
  const [first] = batch;
  const { address, name } = standing.root;
  const tools = allTools(services.features);
  const calls = lines(...(await Promise.all(batch.map(showCall))));
  const needs = listed(texts.mayThen, granted ?? distinctNeeds(batch.flatMap((each) => each.needs)), tools);
  const always = listed(texts.alwaysMeans, offers.always ?? [], tools);
  const names = [...new Set(batch.map(({ call }) => call.name))].join(', ');
  const cautions = new Map(batch.flatMap(({ caution }) => (caution ? [[caution.text.en, caution.text] as const] : [])));
  const reasons = await reasonsOf(services, standing, batch);

  const attached: string[] = [];
  const inline = (part: Text | undefined, room: number, pointer: Text): Text | undefined => {
    if (!part || part.en.length <= room) return part;
    attached.push(part.en);
    return pointer;
  };
  const text = lines(
    heading,
    cardTexts.askedBy(first.actor.people.map(showPerson).join(', ')),
    cardTexts.where(address.type, oneLine(name) || address.chat, address.platform),
    subtaskLine(session),
    '',
    inline(calls, longest.calls, texts.callsInFile(names, batch.length)),
    '',
    inline(needs, longest.needs, texts.inFile(texts.mayThen)),
    ...cautions.values(),
    reasons.length > 0 && texts.why(reasons),
    isEscalated(first) ? texts.runsAsAskers : texts.runsAsApprover,
    inline(always, longest.always, texts.inFile(texts.alwaysMeans)),
  );
  return { text, attachment: attached.join('\n\n') || undefined };
}
