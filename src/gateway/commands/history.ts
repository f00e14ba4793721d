// `/clear` and `/undo`. Both post an action to the chat's inbox, so the history is only edited between turns.

import { eraseAuditOfChat } from '../../authority/audit.ts';
import { type Answer, approveOrDeny, cardId } from '../../authority/cards/card.ts';
import { cardLimit } from '../../authority/cards/cards.ts';
import { showPerson } from '../../authority/cards/lines.ts';
import { type Address, addressKey } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { collect } from '../../session/combine.ts';
import { replaceHistory } from '../../session/history.ts';
import { interrupted } from '../../session/inbox.ts';
import { forgetJournal } from '../../session/journal.ts';
import { send } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import { everythingOpen, stopEffects } from '../../session/stop.ts';
import { erasing } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { inLanguage, lines, type Text } from '../../util/text.ts';
import { adminsInGroups } from './run.ts';
import { commandTexts } from './texts.ts';

const texts = {
  confirm: (who: string): Text => ({
    en: `🧹 Clear this chat? Only ${who} can confirm.`,
    zh: `🧹 清空本聊天？只有 ${who} 可以确认。`,
  }),
  whatGoes: (subtasks: number): Text => ({
    en: `I will forget every message${subtasks > 0 ? `, and delete the subtasks (${subtasks})` : ''}. Settings, saved notes, timers and files stay.`,
    zh: `我会忘记所有消息${subtasks > 0 ? `，并删除 ${subtasks} 个子任务` : ''}。设置、已存的笔记、定时任务和文件会保留。`,
  }),
  hasSubtasks: (count: number): Text => ({
    en: `/clear would delete this chat's subtasks (${count}), and that needs the right to delete_subtask. Ask the owner, or wait until they expire.`,
    zh: `/clear 会删除本聊天的 ${count} 个子任务，这需要 delete_subtask 的权限。请找主人，或等它们过期。`,
  }),
  tooManyCards: (minutes: number): Text => ({
    en: `This chat has had too many cards. Try again in ${minutes} minutes.`,
    zh: `本聊天的卡片太多了，请 ${minutes} 分钟后再试。`,
  }),
  cleared: { en: 'Cleared. We start afresh.', zh: '已清空，我们重新开始。' },
  undone: {
    en: 'The last turn is out of my history. What its tools did is not undone.',
    zh: '上一轮已从我的历史中移除，但其中工具做过的事不会撤销。',
  },
  nothingToUndo: { en: 'There is no turn to undo.', zh: '没有可以撤销的回合。' },
};

const clearAnswered = defineAction<Answer>('history.clear');
const undoAsked = defineAction<string>('history.undo');

export function tell({ session, settings }: Scope, text: Text | string): Change[] {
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

/** Clears the chat without a card. The console calls this, after asking for confirmation itself. */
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
  effects.push(...(await collect(core.features, (feature) => feature.clearing?.(scope))));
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
    {
      name: 'clear',
      help: { en: "Empty this chat's history and delete its subtasks", zh: '清空本聊天的历史并删除其子任务' },
      risk: adminsInGroups,
      run: (_, incoming) => askToClear(core, incoming),
    },
    {
      name: 'undo',
      help: { en: 'Take the last turn out of my history', zh: '把上一轮从我的历史中移除' },
      risk: adminsInGroups,
      run(args, incoming) {
        if (args) throw new UserError(commandTexts.usage('/undo'));
        return { changes: undo(incoming) };
      },
    },
  ];
}
