// `/retry` has the model answer the last turn's messages again.

import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { together } from '../../session/actor.ts';
import { firstAnswer } from '../../session/combine.ts';
import { notice } from '../../session/frame.ts';
import { ownNote } from '../../session/history.ts';
import { type Input, interrupted, post } from '../../session/inbox.ts';
import { readJournal } from '../../session/journal.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import { throttle } from '../inbound/throttle.ts';
import { tell } from './history.ts';
import { adminsInGroups } from './run.ts';
import { commandTexts } from './texts.ts';

const texts = {
  nothing: {
    en: 'There is no message to answer again. Send me what you want.',
    zh: '没有可以重新回答的消息，请直接告诉我你想要什么。',
  },
  notYours: {
    en: 'My last turn answered someone else. Only they or an admin can retry it.',
    zh: '我上一轮回答的是别人，只有对方或管理员可以重试。',
  },
};

const afterCalls = notice(
  'retry',
  'The person asks you to try the next message again. What your calls above did is still done, so do not repeat an effect.',
);

const retryAsked = defineAction<Person>('history.retry');

/** What the last turn that is still in the history took in, and whether it called tools. */
async function lastTurn({ store }: Core, session: Session): Promise<{ inputs: Input[]; hasCalls: boolean }> {
  const turns: { inputs: Input[]; hasCalls: boolean }[] = [];
  for (const { events } of await readJournal(store, session.id, session.checkpoint, session.epoch)) {
    for (const event of events) {
      const turn = turns.at(-1);
      if (event.type === 'opened') turns.push({ inputs: [], hasCalls: false });
      else if (event.type === 'rewound') turns.pop();
      else if (event.type === 'took') turn?.inputs.push(...event.inputs);
      else if (event.type === 'replied' && turn) turn.hasCalls ||= event.message.calls.length > 0;
    }
  }
  return turns.at(-1) ?? { inputs: [], hasCalls: false };
}

async function retryNow(core: Core, scope: Scope, person: Person): Promise<Effect[]> {
  const { authority } = core;
  const { session, state } = scope;
  const { inputs, hasCalls } = await lastTurn(core, session);
  const messages = inputs.filter(({ source }) => source === 'message');
  if (messages.length === 0) return tell(scope, texts.nothing);
  const { people } = together(messages.flatMap(({ actor }) => actor ?? []));
  const undoing = { capability: 'command:undo', risk: adminsInGroups(session) };
  const mayUndo = authority.allows(await authority.rankOf(person, session.address), undoing);
  if (!mayUndo && people.some(({ id }) => id !== person.id)) return tell(scope, texts.notYours);
  if (state.turn)
    return [
      { type: 'ending', ending: { outcome: 'stopped', by: person.name } },
      ...retryAsked.post(session.id, person),
    ];

  // Whoever retries takes part, so that nobody can set off a message again with its sender's rights alone.
  const again = (input: Input): Effect[] =>
    post(session.id, { ...input, actor: together([input.actor ?? { people: [] }, { people: [person] }]) });
  // A turn that called tools or heard other news stays, or the model would not know what has happened.
  if (hasCalls || messages.length < inputs.length)
    return [...(hasCalls ? [ownNote(afterCalls)] : []), ...messages.flatMap(again)];
  return [{ type: 'rewound' }, ...messages.flatMap(again)];
}

export const retryHandler = (core: Core): Handler =>
  retryAsked.handledBy((scope, person) => retryNow(core, scope, person));

export function retryCommand(core: Core): Command {
  return {
    name: 'retry',
    help: { en: 'Answer the last message again', zh: '重新回答上一条消息' },
    risk: 'safe',
    async run(args, incoming) {
      const { message, person, chat } = incoming;
      if (args) throw new UserError(commandTexts.usage('/retry'));
      // It costs a turn, so the limits on turns apply.
      const refusal =
        (await throttle(core, { ...incoming, kind: 'turn', key: `${message.key} retry` })) ??
        (await firstAnswer(core.features, (feature) => feature.decline?.(incoming)));
      if (refusal) return refusal;
      const isOwnTurn = (await core.sessions.stateOf(chat)).turn?.actor.people.every(({ id }) => id === person.id);
      return { changes: [...retryAsked.post(chat.id, person), ...(isOwnTurn ? [interrupted(chat.id)] : [])] };
    },
  };
}
