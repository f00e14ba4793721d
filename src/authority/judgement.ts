// Gathers what the decision needs for one call, at today's levels and settings.
import type { Person } from '../chat.ts';
import { type Actor, unattended } from '../session/actor.ts';
import { type CheckedCall, callScope } from '../session/hooks.ts';
import type { Session } from '../session/records.ts';
import type { Scope } from '../session/scope.ts';
import type { Caution, Tool } from '../session/tool.ts';
import type { Permission } from './authority.ts';
import type { CardServices } from './cards/cards.ts';
import { isOwnersDm } from './cards/routes.ts';
import { type Decision, decide, type Escalation, ownerRank } from './decide.ts';
import { isGranted } from './grants.ts';
import { authorityPrompts } from './prompts.ts';
import { escalate, type Mode, permissionMode, stricter, unattendedSession } from './settings.ts';

type Services = Pick<CardServices, 'store' | 'settings' | 'sessions' | 'authority'>;

/** What holds for every call that a session makes just now. */
export interface Standing {
  lineage: Session[];
  root: Session;
  mode: Mode;
  escalate: Escalation;
  unattended: boolean;
}

export type Ruling =
  | { verdict: 'run' }
  | { verdict: 'refuse'; reason: string }
  | (Extract<Decision, { verdict: 'ask' }> & { granted: boolean });

export interface Judgement extends CheckedCall {
  actor: Actor;
  need: Permission;
  caution?: Caution;
  ruling: Ruling;
}

export const permissionOf = (tool: Tool): Permission => ({ capability: `tool:${tool.name}`, risk: tool.risk });

export async function standingOf({ sessions, settings, authority }: Services, session: Session): Promise<Standing> {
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
function withOwnersAsOne({ authority }: Services, actor: Actor): Actor {
  const owner = actor.people.find((person) => authority.isOwner(person));
  return { ...actor, people: actor.people.filter((person) => person === owner || !authority.isOwner(person)) };
}

/** Whether a message from this person would be let into this chat now. */
export interface Door {
  isWelcome(asker: { person: Person; chat: Session }): Promise<boolean>;
}

async function areWelcome({ isWelcome }: Door, chat: Session, { call }: CheckedCall): Promise<boolean> {
  // The member who stands in for several people in unattended work has no DM of their own to be let into.
  const people = [...call.actor.people, ...(call.runsAs?.people ?? [])].filter(
    ({ anonymous }) => !anonymous || chat.address.type === 'group',
  );
  const distinct = new Map(people.map((person) => [person.id, person]));
  return (await Promise.all([...distinct.values()].map((person) => isWelcome({ person, chat })))).every(Boolean);
}

export async function judgeCall(
  services: Services & Door,
  scope: Scope,
  standing: Standing,
  checked: CheckedCall,
): Promise<Judgement> {
  const { call, tool } = checked;
  const participants = withOwnersAsOne(services, call.actor);
  const actor = standing.unattended ? unattended(participants) : participants;
  const risk = (await tool.riskOf?.(call.input, callScope(scope, call))) ?? tool.risk;
  const caution = await tool.caution?.(call.input, callScope(scope, call));
  const need = { ...permissionOf(tool), risk };
  const ruling: Ruling = (await areWelcome(services, standing.root, checked))
    ? await rule(services, standing, { tool, actor, need, caution })
    : { verdict: 'refuse', reason: authorityPrompts.unwelcome };
  return { call, tool, actor, need, caution, ruling };
}

/** Needs no call, so it can also tell a turn beforehand what it may use. */
export async function rule(
  { authority, store }: Services,
  { lineage, root, mode, escalate }: Standing,
  { tool, actor, need, caution }: Pick<Judgement, 'tool' | 'actor' | 'need' | 'caution'>,
): Promise<Ruling> {
  if (mode === 'plan' && !tool.readOnly) return { verdict: 'refuse', reason: authorityPrompts.planning };
  if (tool.needsPerson && (actor.unattended || lineage.length > 1))
    return { verdict: 'refuse', reason: authorityPrompts.needsPerson };

  const ranks = await Promise.all(actor.people.map((person) => authority.rankOf(person, root.address)));
  const declared = authority.requirementOf(need);
  const requirement = caution?.alwaysAsk ? { ...declared, confirm: true } : declared;
  const preapproved = !caution?.alwaysAsk && (mode === 'auto' || authority.isPreapproved(need.capability));
  const decision = decide({ requirement, ranks, preapproved, escalate });

  if (decision.verdict === 'run') return decision;
  if (decision.verdict === 'refuse')
    return { verdict: 'refuse', reason: authorityPrompts.refused(decision.because, requirement.rank) };
  const grantable = decision.approver === 'owner' && !caution?.alwaysAsk;
  const allOwners = ranks.every((rank) => rank === ownerRank);
  return { ...decision, granted: grantable && (await isGranted(store, lineage, tool.name, actor, allOwners)) };
}
