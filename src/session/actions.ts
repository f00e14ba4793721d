// Mail that a feature handles itself, without the model.

import type { Change } from '../store/store.ts';
import { ownName } from '../util/reserved-names.ts';
import { type Action, type PostOptions, post } from './inbox.ts';
import type { Effects, Scope } from './scope.ts';

export interface Handler {
  name: string;
  /** It may take as long as a model call, so it waits for a slot like one. */
  slow?: boolean;
  handle(scope: Scope, payload: unknown): Effects;
}

/** A kind of mail that a feature handles itself, in the receiving session's own order. */
export interface ActionKind<Payload> {
  name: string;
  mail(payload: Payload): Action;
  post(sessionId: string, payload: Payload, options?: PostOptions): Change[];
  /** The mail is taken in the commit of the handler's effects, so those happen once. The handler may run again. */
  handledBy(handle: (scope: Scope, payload: Payload) => Effects): Handler;
}

export const defineAction = <Payload = void>(name: string): ActionKind<Payload> => actionNamed(ownName('action', name));

/** For plugins, whose names are stored as they are given. */
export function actionNamed<Payload = void>(name: string): ActionKind<Payload> {
  const mail = (payload: Payload): Action => ({ type: 'action', handler: name, payload });
  return {
    name,
    mail,
    post: (sessionId, payload, options) => post(sessionId, mail(payload), options),
    handledBy: (handle) => ({ name, handle: (scope, payload) => handle(scope, payload as Payload) }),
  };
}
