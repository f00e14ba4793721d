// `/new` and `/compact`. Both post an action to the chat's inbox, so the history is only edited between turns.

import { ownerRank } from '../../authority/decide.ts';
import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { tell } from '../../gateway/commands/history.ts';
import { adminsInGroups } from '../../gateway/commands/run.ts';
import { commandTexts } from '../../gateway/commands/texts.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { replaceHistory, variable } from '../../session/history.ts';
import { interrupted } from '../../session/inbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { skipOverheard } from '../memory/overheard.ts';
import { shortfallOf } from '../usage/limits.ts';
import { shortfallText } from '../usage/notices.ts';
import { type Folding, fold } from './fold.ts';

const texts = {
  begun: {
    en: 'This is a new conversation. Notes, schedules and subtasks stay, and I can still look up what was said.',
    zh: '新的对话开始了。笔记、定时任务和子任务都还在，之前说过的话我仍可查找。',
  },
  outcomes: {
    folded: {
      en: 'I have folded our history into a summary, and can still look up what was said.',
      zh: '已把历史压缩成摘要，之前说过的话我仍可查找。',
    },
    'nothing to fold': { en: 'There is nothing new to fold.', zh: '没有需要压缩的新内容。' },
    'no summary': {
      en: 'The model gave no summary, so the history is unchanged. Try again later, or start afresh with /new.',
      zh: '模型没有给出摘要，历史保持不变。请稍后再试，或用 /new 重新开始。',
    },
  } satisfies Record<Folding['outcome'], Text>,
};

const newAsked = defineAction<string>('context.new');
const compactAsked = defineAction<Person>('context.compact');

/** Who asked for `/compact` during the turn that is running. */
const compactsNext = variable<Person>('context.compactsNext');

/** The summary and the overheard messages go too, since their voices would stay with them. */
async function beginAfresh(core: Core, scope: Scope, by: string): Promise<Effect[]> {
  const { session, state } = scope;
  if (state.turn) {
    const stop: Effect = { type: 'ending', ending: { outcome: 'stopped', by } };
    return [compactsNext.set(undefined), stop, ...newAsked.post(session.id, by)];
  }
  const emptied = replaceHistory({ ...state, turnStarts: [] }, [], state.history.length);
  return [emptied, ...(await skipOverheard(core, scope)), ...tell(scope, texts.begun)];
}

async function compactNow(core: Core, scope: Scope, person: Person): Promise<Effect[]> {
  if (scope.state.turn) return [compactsNext.set(person)];
  const { effects, outcome } = await fold(core, scope, 'everything', { people: [person] });
  return [...effects, ...tell(scope, texts.outcomes[outcome])];
}

export function compactAfterTurn({ session, state }: Scope): Effect[] | undefined {
  const person = compactsNext.get(state);
  return person && [compactsNext.set(undefined), ...compactAsked.post(session.id, person)];
}

export function conversationHandlers(core: Core): Handler[] {
  return [
    newAsked.handledBy((scope, by) => beginAfresh(core, scope, by)),
    { ...compactAsked.handledBy((scope, person) => compactNow(core, scope, person)), slow: true },
  ];
}

export function conversationCommands(core: Core): Command[] {
  return [
    {
      name: 'new',
      help: { en: 'Start a fresh conversation, erasing nothing', zh: '开始新的对话，不删除任何内容' },
      risk: adminsInGroups,
      run(args, { chat, person }) {
        if (args) throw new UserError(commandTexts.usage('/new'));
        return { changes: [...newAsked.post(chat.id, person.name), interrupted(chat.id)] };
      },
    },
    {
      name: 'compact',
      help: { en: 'Fold the history into a summary', zh: '把历史压缩成摘要' },
      risk: adminsInGroups,
      async run(args, { chat, person, rank, settings, now }) {
        if (args) throw new UserError(commandTexts.usage('/compact'));
        const shortfall = rank < ownerRank && (await shortfallOf(core, { session: chat, settings, now }, [person]));
        return shortfall ? { reply: shortfallText(shortfall) } : { changes: compactAsked.post(chat.id, person) };
      },
    },
  ];
}
