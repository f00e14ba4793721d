// A ban ends whatever the person has under way. It is posted to each session as mail, so that work which begins at the
// same moment is not missed.

import { type Address, type Person, placeOf, splitPersonId } from '../chat.ts';
import { dropSettingsOf } from '../config/settings/settings.ts';
import { defineAction, type Handler } from '../session/actions.ts';
import { type Actor, takesPart } from '../session/actor.ts';
import { notice } from '../session/frame.ts';
import { interrupted, isInput, occupiedSessions, readInbox, take } from '../session/inbox.ts';
import { noOrigin } from '../session/origin.ts';
import { dropAnswersTo, send } from '../session/outbox.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { language } from '../session/settings.ts';
import type { OpenCall, SessionState } from '../session/state.ts';
import { stopEffects } from '../session/stop.ts';
import { announceWorkEnded, runningWork, stopAll } from '../session/work.ts';
import { sql } from '../store/database.ts';
import type { Change } from '../store/store.ts';
import type { Text } from '../util/text.ts';
import type { AuthorityServices } from './services.ts';
import { permissionMode } from './settings.ts';

const sharedTurnStopped: Text = {
  en: 'I stopped, because someone in this turn was banned. If I owe you an answer, please ask again.',
  zh: '本轮中有人被封禁，所以我停下了。如果还没回答你，请再问一次。',
};

const banned = defineAction<Person>('ban.evict');
/** Takes the turn with this number out of the history, once it has ended. */
const turnStruck = defineAction<number>('ban.strike');

const callsOf = ({ calls }: SessionState, person: Person): OpenCall[] =>
  calls.filter((call) => takesPart(person, call.actor) || takesPart(person, call.runsAs));

export async function bannedAmong(
  { authority }: Pick<AuthorityServices, 'authority'>,
  { people }: Actor,
  address: Address,
): Promise<Person[]> {
  const ranks = await Promise.all(people.map((person) => authority.rankOf(person, address)));
  return people.filter((_, index) => (ranks[index] ?? 0) < 0);
}

/** To be committed with the ban. Without a place, it holds everywhere. */
export async function enforceBan({ sessions }: AuthorityServices, person: Person, place = ''): Promise<Change[]> {
  const { platform } = splitPersonId(person.id);
  const occupied = await sessions.select(occupiedSessions);
  // Only an owner loosens the mode, so a stricter one stays whoever set it.
  const changes = [dropSettingsOf(person.id, place, permissionMode.key), dropAnswersTo(person.id, place)];
  for (const session of occupied) {
    if (place ? placeOf(session.address) !== place : session.address.platform !== platform) continue;
    changes.push(...banned.post(session.id, person));
    // Other people's steps are left to finish.
    const state = session.busy ? await sessions.stateOf(session) : undefined;
    if (state && (takesPart(person, state.turn?.actor) || callsOf(state, person).length > 0))
      changes.push(interrupted(session.id));
  }
  return changes;
}

/** The keys that a member could have set there, in rows from release 0.1.0, which did not note who set them. */
export async function unattributedKeys({ store, settings }: AuthorityServices, place: string): Promise<string[]> {
  const rows = await store.all<{ key: string }>(sql`
    SELECT DISTINCT key FROM settings LEFT JOIN sessions ON id = session_id
    WHERE set_by = '' AND parent_id IS NULL AND (${place} = '' OR place = ${place} OR scope = ${`place:${place}`})`);
  const open = settings.declared.filter(({ level }) => level !== undefined).map(({ key }) => key);
  return open.filter((key) => rows.some((row) => row.key === key));
}

/** A turn that was theirs alone is taken out of the history, because the next turn would act on it. A shared one stays. */
function afterStoppedTurn({ session, state: { turn }, settings }: Scope, person: Person): Effect[] {
  if (!turn || !takesPart(person, turn.actor)) return [];
  if (turn.actor.people.length === 1) return turnStruck.post(session.id, turn.number);
  return [
    {
      type: 'note',
      origin: noOrigin,
      text: notice('ban', `${person.id} has been banned. Do nothing that they asked for, and do not answer them.`),
    },
    ...(session.parentId ? [] : send(session.address, { text: sharedTurnStopped[settings.get(language)] })),
  ];
}

async function evict({ store, cards }: AuthorityServices, scope: Scope, person: Person): Promise<Effect[]> {
  const { session, state } = scope;
  const turn = takesPart(person, state.turn?.actor) ? state.turn?.number : undefined;
  const work = (await runningWork(store, session)).filter(({ actor }) => takesPart(person, actor));
  const envelopes = (await readInbox(store, session.id, Number.MAX_SAFE_INTEGER))
    .filter(isInput)
    .filter(({ mail }) => takesPart(person, mail.actor));
  // The card of a call is closed with that call.
  const own = (await cards.ofSession(session.id)).filter(
    ({ askers, mail }) => takesPart(person, { people: askers }) && mail.every(({ type }) => type === 'action'),
  );
  return [
    ...stopEffects(state, { turn, calls: callsOf(state, person).map(({ id }) => id) }),
    ...afterStoppedTurn(scope, person),
    ...stopAll(session, work),
    ...own.flatMap((card) => cards.close(card, { choice: 'cancelled' })),
    ...envelopes.map(take),
    // A run may have been kept open by a follow-up that is now gone.
    ...(envelopes.length > 0 ? announceWorkEnded(session.id) : []),
  ];
}

/** Catches a turn that the ban's own mail did not find, such as one that was paused or began in the same moment. */
export async function stopIfBanned(core: AuthorityServices, scope: Scope): Promise<Effect[] | undefined> {
  const { session, state } = scope;
  const [person] = state.turn ? await bannedAmong(core, state.turn.actor, session.address) : [];
  return person && evict(core, scope, person);
}

export function banHandlers(core: AuthorityServices): Handler[] {
  return [
    banned.handledBy((scope, person) => evict(core, scope, person)),
    turnStruck.handledBy(({ state }, number) =>
      !state.turn && state.turnCount === number ? [{ type: 'rewound' }] : [],
    ),
  ];
}
