// The card for calls that need an approval: who may answer it, and what it says.
// It shows every argument, indented so that none can pass for one of the card's own lines.

import { mergeOrigins, outsideSourceOf } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import type { Need, Tool } from '../../session/tool.ts';
import { allTools } from '../../session/toolbox.ts';
import { oneLine } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { describeNeed, distinctNeeds } from '../grants/needs.ts';
import { couldPlant, type JudgeServices, type Standing } from '../judgement.ts';
import type { Audience, Card } from './card.ts';
import { indented, showPerson, subtaskLine } from './lines.ts';
import { type Asking, type Batch, isEscalated, type Offers } from './offers.ts';
import { cardTexts, approvalTexts as texts } from './texts.ts';

/** Leaves room for the rest of the card in the shortest message that a platform takes. */
const longest = { calls: 900, needs: 300, always: 200 };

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
    batch.some((each) => couldPlant(each.intent, each.ruling)) && texts.because.instructs,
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
