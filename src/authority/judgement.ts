// Gathers what the decision needs for one call, at today's levels and settings, and applies the grants to its answer.
import type { Person } from '../chat.ts';
import { type Actor, actorKey, unattended } from '../session/actor.ts';
import { type CheckedCall, callScope } from '../session/hooks.ts';
import type { Session } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import type { OpenCall } from '../session/state.ts';
import type { Caution, Intent, Need, Tool } from '../session/tool.ts';
import { allTools } from '../session/toolbox.ts';
import type { Permission } from './authority.ts';
import { isOwnersDm } from './cards/routes.ts';
import { type Decision, decide, type Escalation, rankNeeded } from './decide.ts';
import { type Grant, grantsIn } from './grants/grants.ts';
import { covers, grantNameOf, includes, network, readNeeds } from './grants/needs.ts';
import { standsInContext, wasNamedBy } from './outflow.ts';
import { authorityPrompts } from './prompts.ts';
import type { AuthorityServices } from './services.ts';
import { escalate, type Mode, permissionMode, stricter, unattendedSession } from './settings.ts';

export type JudgeServices = Pick<AuthorityServices, 'store' | 'settings' | 'sessions' | 'authority' | 'features'>;

/** What holds for every call that a session makes just now. */
export interface Standing {
  lineage: Session[];
  root: Session;
  mode: Mode;
  escalate: Escalation;
  unattended: boolean;
}

export type Question = Extract<Decision, { verdict: 'ask' }>;

export type Ruling =
  | { verdict: 'refuse'; reason: string }
  | Question
  /** `grants` are those that saved it a card. With `hosts`, it may send data only to those. */
  | { verdict: 'run'; grants?: Grant[]; hosts?: string[]; escalated?: boolean };

export interface Judgement extends CheckedCall {
  actor: Actor;
  permission: Permission;
  intent: Intent;
  caution?: Caution;
  /** What the work that it starts asks to be granted. */
  needs: Need[];
  /** The addresses in it that the model made up. */
  madeUp: URL[];
  ruling: Ruling;
}

export const permissionOf = (tool: Tool): Permission => ({ capability: `tool:${tool.name}`, risk: tool.risk });

export async function standingOf(
  { sessions, settings, authority }: JudgeServices,
  session: Session,
): Promise<Standing> {
  const lineage = await sessions.lineage(session);
  const root = lineage.at(-1) ?? session;
  const own = await settings.of(session);
  const atRoot = session.parentId ? await settings.of(root) : own;
  const loosest = isOwnersDm(authority, root.address) ? 'auto' : 'ask';
  const between = await Promise.all(lineage.slice(1, -1).map((each) => settings.of(each)));
  const mode = [own, ...between, atRoot].map((values) => values.get(permissionMode)).reduce(stricter, loosest);
  return { lineage, root, mode, escalate: atRoot.get(escalate), unattended: own.get(unattendedSession) };
}

/** All the owners' accounts are one participant. */
function withOwnersAsOne({ authority }: JudgeServices, actor: Actor): Actor {
  const owner = actor.people.find((person) => authority.isOwner(person));
  return { ...actor, people: actor.people.filter((person) => person === owner || !authority.isOwner(person)) };
}

/** The account with which this person takes part, if she does. An owner may have used another of hers. */
export function accountIn({ authority }: JudgeServices, { people }: Actor, person: { id: string }): Person | undefined {
  return people.find((each) => each.id === person.id || (authority.isOwner(each) && authority.isOwner(person)));
}

/** The grants that reach this work: those of its chat, ancestors, turn and cron job, given by one of its participants. */
export async function grantsFor(
  services: JudgeServices,
  { lineage, root }: Pick<Standing, 'lineage' | 'root'>,
  { actor, task }: { actor: Actor; task?: OpenCall['task'] },
): Promise<Grant[]> {
  const isHeld = (grant: Grant): boolean => {
    if (!grant.task) return lineage.some(({ id }) => id === grant.sessionId);
    return grant.task === actor.routine?.id || (grant.task === task && grant.sessionId === lineage[0]?.id);
  };
  // An owner who lets other people's work through grants it for just those people.
  const isFor = ({ giver, askers }: Grant): boolean =>
    accountIn(services, actor, giver) !== undefined || askers === actorKey({ people: actor.people });
  return (await grantsIn(services.store, root.id)).filter((grant) => isHeld(grant) && isFor(grant));
}

/** A person's rank as far as this call goes: whoever owns the thing that it changes may make it. */
export async function rankFor(
  { authority }: JudgeServices,
  { root }: Standing,
  { tool, permission, intent }: Pick<Judgement, 'tool' | 'permission' | 'intent'>,
  person: Pick<Person, 'id' | 'anonymous'>,
): Promise<number> {
  const rank = await authority.rankOf(person, root.address);
  const owns = intent.owners?.includes(person.id) && authority.allows(rank, permissionOf(tool));
  return owns ? Math.max(rank, authority.requirementOf(permission).rank) : rank;
}

/** Under a grant, words of someone without the right could otherwise leave instructions that no longer have her voice. */
export const couldPlant = ({ instructs }: Intent, { causes }: Question): boolean =>
  instructs === true && causes.some((cause) => cause !== 'confirmation');

/** Whether a grant can take the place of this call's card. */
export const isGrantable = ({ caution, intent }: Facts, question: Question): boolean =>
  !caution?.alwaysAsk && !couldPlant(intent, question);

type Facts = Omit<Judgement, 'ruling'>;

/** Lets the call run if the grants and the hosts that were named cover every reason to ask. */
async function withGrants(
  services: JudgeServices,
  scope: Scope,
  standing: Standing,
  facts: Facts,
  question: Question,
): Promise<Ruling> {
  const { call, tool, actor, intent, needs, madeUp } = facts;
  const mayApprove = async (person: Person): Promise<boolean> =>
    (await rankFor(services, standing, facts, person)) >= question.rank;
  const valid: Grant[] = [];
  for (const grant of await grantsFor(services, standing, { actor, task: call.task }))
    if (await mayApprove(grant.giver)) valid.push(grant);

  const used: Grant[] = [];
  if (question.causes.some((cause) => cause !== 'outflow')) {
    // A turn's own grants do not reach the work that it starts.
    const inherited = valid.filter(({ task }) => task !== call.task).map(({ need }) => need);
    const handsOn = ({ need }: Grant): boolean =>
      needs.every((each) => [...(need.needs ?? []), ...inherited].some((wide) => includes(wide, each)));
    const grant = valid.find((each) => covers(each.need, grantNameOf(tool), intent.target) && handsOn(each));
    if (!grant) return question;
    used.push(grant);
  }
  const escalated = question.causes.includes('escalation');
  if (!question.causes.includes('outflow')) return { verdict: 'run', grants: used, escalated };

  const namers: Person[] = [];
  for (const person of actor.people) if (await mayApprove(person)) namers.push(person);
  const isNamer = (id: string): boolean => accountIn(services, { people: namers }, { id }) !== undefined;
  for (const url of madeUp.filter((each) => !wasNamedBy(scope.state, each, isNamer))) {
    const grant = valid.find(({ need }) => covers(need, network, { type: 'host', value: url.host }));
    if (!grant) return question;
    used.push(grant);
  }
  const granted = valid.flatMap(({ need }) => (need.tool === network && need.pattern) || []);
  return { verdict: 'run', grants: used, escalated, hosts: [...madeUp.map(({ host }) => host), ...granted] };
}

/** The decision before any grant. It needs no call, so it can also tell a turn beforehand what it may use. */
export async function rule(
  services: JudgeServices,
  standing: Standing,
  facts: Pick<Facts, 'tool' | 'actor' | 'permission' | 'intent' | 'caution'>,
  { voices, outflow }: { voices: readonly string[]; outflow?: number },
): Promise<Ruling> {
  const { authority } = services;
  const { lineage, root, mode, escalate } = standing;
  const { tool, actor, permission, intent, caution } = facts;
  if (mode === 'plan' && !tool.readOnly) return { verdict: 'refuse', reason: authorityPrompts.planning };
  if (tool.needsPerson && (actor.unattended || lineage.length > 1))
    return { verdict: 'refuse', reason: authorityPrompts.needsPerson };

  const declared = authority.requirementOf(permission);
  const requirement = caution?.alwaysAsk ? { ...declared, confirm: true } : declared;
  const waiver = mode === 'auto' ? 'auto' : authority.isPreapproved(permission.capability) ? 'listed' : undefined;
  // Most calls are safe and send nothing, and then no voice can change the answer.
  const counted = rankNeeded(requirement) > 0 || outflow !== undefined ? voices : [];
  const others = counted.filter((id) => !intent.owners?.includes(id));
  const decision = decide({
    requirement,
    participants: await Promise.all(actor.people.map((person) => rankFor(services, standing, facts, person))),
    voices: await authority.ranksOfVoices(others, root.address),
    nature: 'nature' in intent ? intent.nature : tool.nature,
    inGroup: root.address.type === 'group',
    outflow,
    waiver: caution?.alwaysAsk ? undefined : waiver,
    escalate,
  });
  if (decision.verdict !== 'refuse') return decision;
  return { verdict: 'refuse', reason: authorityPrompts.refused(decision.because, requirement.rank) };
}

/** Whether a message from this person would be let into this chat now. */
export interface Access {
  isWelcome(asker: { person: Person; chat: Session }): Promise<boolean>;
}

async function areWelcome({ isWelcome }: Access, chat: Session, { call }: CheckedCall): Promise<boolean> {
  // The member who stands in for several people in unattended work has no DM of their own to be let into.
  const people = [...call.actor.people, ...(call.runsAs?.people ?? [])].filter(
    ({ anonymous }) => !anonymous || chat.address.type === 'group',
  );
  const distinct = new Map(people.map((person) => [person.id, person]));
  return (await Promise.all([...distinct.values()].map((person) => isWelcome({ person, chat })))).every(Boolean);
}

/** Throws a `UserError` if the call's `needs` cannot be read. */
export async function judgeCall(
  services: JudgeServices & Access,
  scope: Scope,
  standing: Standing,
  checked: CheckedCall,
): Promise<Judgement> {
  const { call, tool } = checked;
  const participants = withOwnersAsOne(services, call.actor);
  const ofCall = callScope(scope, call);
  const intent = (await tool.intent?.(call.input, ofCall)) ?? {};
  const facts: Facts = {
    call,
    tool,
    intent,
    actor: standing.unattended ? unattended(participants) : participants,
    permission: { ...permissionOf(tool), risk: (await tool.riskOf?.(call.input, ofCall)) ?? tool.risk },
    caution: await tool.caution?.(call.input, ofCall),
    needs: intent.needs?.length ? readNeeds(intent.needs, allTools(services.features)) : [],
    madeUp: (intent.sendsTo ?? []).filter((url) => !standsInContext(scope.state, url)),
  };
  if (!(await areWelcome(services, standing.root, checked)))
    return { ...facts, ruling: { verdict: 'refuse', reason: authorityPrompts.unwelcome } };

  const { voices, private: secret } = call.origin;
  const outflow = facts.madeUp.length > 0 ? (secret?.rank ?? 0) : undefined;
  const ruling = await rule(services, standing, facts, { voices, outflow });
  if (ruling.verdict !== 'ask' || !isGrantable(facts, ruling)) return { ...facts, ruling };
  return { ...facts, ruling: await withGrants(services, scope, standing, facts, ruling) };
}
