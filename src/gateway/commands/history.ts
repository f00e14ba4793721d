// Editing a chat's history. It happens in the session's own order, and only between turns.
import { eraseAuditOfChat } from '../../authority/audit.ts';
import { showPerson } from '../../authority/cards/approval-text.ts';
import { type Answer, approveOrDeny, cardId } from '../../authority/cards/card.ts';
import { cardLimit } from '../../authority/cards/cards.ts';
import { type Address, addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { replaceHistory } from '../../session/history.ts';
import { defineAction, type Effect, type Handler, type Scope } from '../../session/hooks.ts';
import { interrupted } from '../../session/inbox.ts';
import { forgetJournal } from '../../session/journal.ts';
import { send } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import { language } from '../../session/settings.ts';
import { everythingOpen, stopEffects } from '../../session/stop.ts';
import { erasing } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { inLanguage, lines, type Text } from '../../util/text.ts';
import { adminsInGroups } from './risk.ts';
import { commandTexts, historyTexts as texts } from './texts.ts';

const clearAnswered = defineAction<Answer>('history.clear');
const undoAsked = defineAction<string>('history.undo');

function tell({ session, settings }: Scope, text: Text | string): Change[] {
  return send(session.address, { text: inLanguage(text, settings.get(language)), urgent: true });
}

/** Gives the children that would go. Throws a `UserError` unless the asker may clear the chat and delete them. */
async function demandClearing({ authority, sessions }: Core, { person, chat }: Asker): Promise<Session[]> {
  await authority.demand(person, chat.address, { capability: 'command:clear', risk: adminsInGroups(chat) }, '/clear');
  const children = await sessions.children(chat.id);
  const deleting = { capability: 'tool:delete_subtask', risk: 'dangerous' } as const;
  if (children.length > 0 && !authority.allows(await authority.rankOf(person, chat.address), deleting))
    throw new UserError(texts.hasSubtasks(children.length));
  return children;
}

/** For an asker who has confirmed it already, as in the console. */
export async function clear(core: Core, asker: Asker): Promise<Change[]> {
  await demandClearing(core, asker);
  return [...clearAnswered.post(asker.chat.id, { choice: 'approve', by: asker.person }), interrupted(asker.chat.id)];
}

async function askToClear(core: Core, asker: Asker): Promise<Handled> {
  const { person, chat } = asker;
  const children = await demandClearing(core, asker);
  if ((await core.cards.allowance(chat.id, [person])) <= 0) throw new UserError(texts.tooManyCards(cardLimit.minutes));
  const changes = await core.cards.open(chat, {
    id: cardId(chat, randomId()),
    kind: 'approval',
    audience: { who: 'these', people: [person.id] },
    askers: [person],
    text: lines(texts.confirm(showPerson(person)), texts.whatGoes(children.length)),
    choices: approveOrDeny,
    mail: [clearAnswered.mail({ choice: 'cancelled' })],
  });
  return { changes };
}

/** A card that is still open stays, because it may be another chat's and is tried again. */
export function eraseFailedSends(address: Address): Change {
  return erasing`
    DELETE FROM outbox WHERE chat_key = ${addressKey(address)} AND error IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM cards WHERE 'card:' || cards.id = outbox.tag)`;
}

async function clearNow(core: Core, scope: Scope, answer: Answer): Promise<Effect[]> {
  const { session, state } = scope;
  if (answer.choice !== 'approve' || !answer.by) return [];
  // Levels and subtasks may have changed while the card was open.
  const children = await demandClearing(core, { person: answer.by, chat: session }).catch((error) => {
    if (error instanceof UserError) return error;
    throw error;
  });
  if (children instanceof UserError) return tell(scope, children.text);
  // Closing a call writes to the history, so that is committed first.
  if (state.turn || state.calls.length > 0)
    return [...stopEffects(state, everythingOpen(state, answer.by)), ...clearAnswered.post(session.id, answer)];

  const effects: Effect[] = [replaceHistory(state, [], state.history.length), forgetJournal(session)];
  for (const child of children) effects.push(...(await core.sessions.remove(child.id)));
  for (const feature of core.features) effects.push(...((await feature.clearing?.(scope)) ?? []));
  return [...effects, eraseAuditOfChat(session.id), eraseFailedSends(session.address), ...tell(scope, texts.cleared)];
}

/** A turn that is still running is the last one, so it is stopped and taken out. */
function undo({ person, chat }: Asker): Change[] {
  return [...undoAsked.post(chat.id, person.name), interrupted(chat.id)];
}

function undoNow(scope: Scope, by: string): Effect[] {
  const { session, state } = scope;
  if (state.turn) return [{ type: 'ending', ending: { outcome: 'stopped', by } }, ...undoAsked.post(session.id, by)];
  if (state.turnStarts.length === 0) return tell(scope, texts.nothingToUndo);
  return [{ type: 'rewound' }, ...tell(scope, texts.undone)];
}

export function historyHandlers(core: Core): Handler[] {
  return [clearAnswered.handledBy((scope, answer) => clearNow(core, scope, answer)), undoAsked.handledBy(undoNow)];
}

export function historyCommands(core: Core): Command[] {
  return [
    { name: 'clear', help: texts.clear, risk: adminsInGroups, run: (_, incoming) => askToClear(core, incoming) },
    {
      name: 'undo',
      help: texts.undo,
      risk: adminsInGroups,
      run(args, incoming) {
        if (args) throw new UserError(commandTexts.usage('/undo'));
        return { changes: undo(incoming) };
      },
    },
  ];
}
