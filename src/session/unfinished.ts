// A provider bills a request that was stopped or broke off, although no step will commit its reply.
import type { ModelRequest, Spent } from '../model/model.ts';
import { type Store, topic } from '../store/store.ts';
import type { Actor } from './actor.ts';
import type { Scope } from './scope.ts';

export const requestUnfinished = topic<{ scope: Scope; actor?: Actor; spent: Spent }>('session.unfinished', 'local');

/** The `onUnfinished` of a request that is made for this session. */
export function reportUnfinished(
  store: Store,
  scope: Scope,
  actor = scope.state.turn?.actor,
): ModelRequest['onUnfinished'] {
  return (spent) => store.announce(requestUnfinished({ scope, actor, spent }));
}
