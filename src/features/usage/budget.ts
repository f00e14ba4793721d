// At a limit, work waits and is not dropped.

import type { Core } from '../../core.ts';
import type { Handled, Incoming } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { type Actor, actorKey } from '../../session/actor.ts';
import { notice } from '../../session/frame.ts';
import { pauseUntil } from '../../session/hooks.ts';
import { post } from '../../session/inbox.ts';
import { noOrigin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Change } from '../../store/store.ts';
import { minuteMs } from '../../util/time.ts';
import { withChatSettings } from './ledger.ts';
import { shortfallOf } from './limits.ts';
import { announce } from './notices.ts';

/** Every zone's midnight falls on a quarter hour, and a cap that is raised takes effect as soon. */
const recheckMs = 15 * minuteMs;
const nextCheck = (now: number): number => (Math.floor(now / recheckMs) + 1) * recheckMs;

export async function declineOverBudget(core: Core, incoming: Incoming): Promise<Handled | undefined> {
  const spender = { session: incoming.chat, ...incoming };
  const shortfall = await shortfallOf(core, spender, [incoming.person]);
  return shortfall && { changes: await announce(core, spender, shortfall) };
}

/** For spending between a turn's requests. An owner is always served. */
export async function isOverBudget(core: Core, scope: Scope, { people, unattended }: Actor): Promise<boolean> {
  if (!unattended && people.some((person) => core.authority.isOwner(person))) return false;
  return (await shortfallOf(core, await withChatSettings(core, scope), people)) !== undefined;
}

const carryOn = defineAction<Actor>('usage.carryOn');

function carryOnLater({ session, now }: Scope, actor: Actor): Change[] {
  return carryOn.post(session.id, actor, { key: `budget:${actorKey(actor)}`, dueAt: nextCheck(now) });
}

export function carryOnHandler(core: Core): Handler {
  return carryOn.handledBy(async (scope, actor) => {
    if (await shortfallOf(core, scope, actor.people)) return carryOnLater(scope, actor);
    const text = notice(
      'budget',
      'The budget ran out before you had dealt with the input above. It is back: finish what is still due.',
    );
    return post(scope.session.id, { type: 'input', source: 'budget', text, origin: noOrigin, actor, joins: 'same' });
  });
}

export async function parkOverBudget(core: Core, scope: Scope): Promise<Effect[] | undefined> {
  const { session, state, now } = scope;
  if (!state.turn) return undefined;
  const { inputs, steps, actor } = state.turn;
  const speakers = session.parentId
    ? []
    : inputs.filter(({ source }) => source === 'message').flatMap((input) => input.actor?.people ?? []);
  // A message was checked when it came in, and an owner's is always answered.
  if (speakers.some((person) => steps === 0 || core.authority.isOwner(person))) return undefined;

  const spender = await withChatSettings(core, scope);
  const shortfall = await shortfallOf(core, spender, actor.people);
  if (!shortfall) return undefined;
  const told = await announce(core, spender, shortfall);
  if (session.parentId) return [...told, ...pauseUntil(session, nextCheck(now))];
  // A paused turn would keep the owner waiting, so a chat's turn ends, and another takes its input up later.
  return [...told, ...carryOnLater(scope, actor), { type: 'ending', ending: { outcome: 'stopped' } }];
}
