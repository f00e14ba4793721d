import { type Address, placeOf } from '../chat.ts';
import { type Feature, platformServed } from '../feature.ts';
import { failures, settled } from '../session/outbox.ts';
import { selectSessions } from '../session/records.ts';
import { Conflict } from '../store/database.ts';
import { KeyedMutex } from '../util/async.ts';
import { messageOf } from '../util/errors.ts';
import { auditTable } from './audit.ts';
import { levelsTable, moveLevels } from './authority.ts';
import { banHandlers, stopIfBanned } from './bans.ts';
import { readCardTag } from './cards/card.ts';
import { cardExpiry, cardsTable } from './cards/cards.ts';
import { askUser } from './cards/question.ts';
import { followGroup, redeliverCards, routeAround, showInTerminal } from './cards/undelivered.ts';
import { ownerRank } from './decide.ts';
import { grantsCommand } from './grants/command.ts';
import { dropGrants, firstGrantsTable, grantsTable } from './grants/grants.ts';
import { Directory, peopleTable } from './people.ts';
import { idleRules } from './rules.ts';
import type { AuthorityServices } from './services.ts';
import { dropCopies } from './setting-changes/reach.ts';
import { cardTimeoutMinutes, escalate, permissionMode, unattendedSession } from './settings.ts';
import { briefUnattended, offerHandlers } from './unattended.ts';

export function authorityFeature(core: AuthorityServices): Feature {
  const directory = new Directory(core.store);
  const routing = new KeyedMutex();
  const routeAroundFailure = ({ tag, address }: { tag?: string; address: Address }): Promise<void> =>
    routing
      .run(tag ?? '', async () => core.store.commit(await routeAround(core, tag, address)))
      .catch((error) => {
        // A conflict means that the card was answered meanwhile.
        if (!(error instanceof Conflict)) core.log.warn(`A card could not be sent another way: ${messageOf(error)}`);
      });

  async function catchUp(platform: string): Promise<void> {
    if (platform === 'terminal') await core.store.commit(await showInTerminal(core));
    // A crash may have come between a failure and the search for another route.
    for (const failure of await failures(core.store)) if (readCardTag(failure.tag)) await routeAroundFailure(failure);
  }
  let listeners: (() => void)[] = [];

  return {
    name: 'authority',
    schema: [
      [levelsTable, cardsTable, auditTable, firstGrantsTable, peopleTable].join(';\n'),
      `UPDATE cards SET card = REPLACE(card, '{"type":"errand"', '{"type":"action"')`,
      grantsTable,
      'ALTER TABLE audit ADD COLUMN translations TEXT',
      'CREATE INDEX errand_grants_by_age ON grants (created_at, id)',
    ],
    settings: [permissionMode, escalate, cardTimeoutMinutes, unattendedSession],
    tools: [askUser(core)],
    commands: [grantsCommand(core)],
    handlers: [
      ...banHandlers(core),
      ...offerHandlers(core),
      cardExpiry.handledBy(async (_, id) => {
        const card = await core.cards.get(id);
        return card && core.cards.close(card, { choice: 'expired' });
      }),
    ],

    async start() {
      await core.store.commit(await dropCopies(core));
      for (const warning of idleRules(core)) core.log.warn(warning);
      listeners = [
        core.store.on(settled, (send) => {
          if (send.error && readCardTag(send.tag)) void routeAroundFailure(send);
        }),
        core.store.on(platformServed, catchUp),
      ];
    },
    stop() {
      for (const stopListening of listeners) stopListening();
    },

    async heard({ person, rank, chat }) {
      const inOwnersDm = rank === ownerRank && chat.address.type === 'dm';
      return [...(await directory.note(person)), ...(inOwnersDm ? await redeliverCards(core, chat.address) : [])];
    },

    beforeModel: (scope) => stopIfBanned(core, scope),
    replied: (scope) => stopIfBanned(core, scope),
    taking: (scope, inputs) => briefUnattended(core, scope, inputs),
    // A turn whose calls were detached goes on when their outcomes come, and keeps its grants until then.
    turnEnded: ({ session, state }, { task, calls, number }) =>
      (calls > 0 || task !== `turn:${number}`) && !state.calls.some((call) => call.task === task)
        ? [dropGrants({ sessionId: session.id, task })]
        : undefined,

    deleting: async ({ id }) =>
      (await core.cards.ofSession(id)).flatMap((card) => core.cards.close(card, { choice: 'cancelled' })),

    async moved(from, to) {
      const chats = await core.sessions.select(selectSessions`WHERE s.place = ${placeOf(from) ?? ''}`);
      const cards = await Promise.all(chats.map((chat) => followGroup(core, chat.id, to)));
      return [moveLevels(placeOf(from) ?? '', placeOf(to) ?? ''), ...cards.flat()];
    },
  };
}
