// `/approve` and `/deny` without a quote. They never guess between two cards.
import { type Card, readApproval } from '../../authority/cards/card.ts';
import { cardTexts } from '../../authority/cards/texts.ts';
import { ownerRank } from '../../authority/decide.ts';
import type { Core } from '../../core.ts';
import type { Command, Handled, Incoming } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { commandTexts } from './texts.ts';

const texts = {
  noCard: { en: 'No approval card is open here.', zh: '这里没有待审批的卡片。' },
  notACard: { en: 'The message that you quoted is not one of my cards.', zh: '你引用的消息不是我的卡片。' },
  whichCard: (command: string): Text => ({
    en: `Several cards are open. Quote the one that you mean, or send /${command} ID:`,
    zh: `有多张卡片待处理。请引用其中一张，或发送 /${command} ID：`,
  }),
};

const approveUsage = '[ID] [task|always]';

/** More than non-owners can raise in a chat at one go. */
const mostConsidered = 20;

function summary({ id, text }: Card): Text {
  return compose((language) => `${id} · ${oneLine(text[language].replace(/^.*\n/, ''), 160)}`);
}

async function onlyCard({ cards }: Core, { person, chat }: Incoming, choice: string): Promise<string> {
  const shown = await cards.shownIn(chat, 'approval', mostConsidered);
  const mine: Card[] = [];
  for (const card of shown) if (await cards.mayAnswer(card, person)) mine.push(card);
  if (mine.length > 1) throw new UserError(lines(texts.whichCard(choice), ...mine.map(summary)));
  if (!mine[0]) throw new UserError(shown.length > 0 ? cardTexts.notYours : texts.noCard);
  return mine[0].id;
}

async function answer(core: Core, command: 'approve' | 'deny', args: string, incoming: Incoming): Promise<Handled> {
  const [word, rest] = firstWord(args);
  const named = /^k_[0-9a-f]+$/i.test(word) ? word.toLowerCase() : undefined;
  const text = (named ? rest : args) || undefined;
  const given = command === 'deny' ? { choice: command, text } : readApproval(`${command} ${text ?? ''}`);
  if (!given) throw new UserError(commandTexts.usage(`/approve ${approveUsage}`));
  // The quote of a real card was answered before commands were read, so this one only looks like a card.
  if (!named && incoming.message.quote) throw new UserError(texts.notACard);
  // Another chat's card gets the same answer as one that does not exist.
  if (named && incoming.rank < ownerRank && (await core.cards.get(named))?.rootId !== incoming.chat.id)
    throw new UserError(cardTexts.closedAlready);
  const id = named ?? (await onlyCard(core, incoming, command));
  return core.cards.answer(id, incoming.person, given);
}

export function answerCommands(core: Core): Command[] {
  return [
    {
      name: 'approve',
      usage: approveUsage,
      help: { en: 'Approve the open card', zh: '批准待处理的卡片' },
      risk: 'safe',
      run: (args, incoming) => answer(core, 'approve', args, incoming),
    },
    {
      name: 'deny',
      usage: '[ID] [REASON]',
      help: { en: 'Deny the open card', zh: '拒绝待处理的卡片' },
      risk: 'safe',
      run: (args, incoming) => answer(core, 'deny', args, incoming),
    },
  ];
}
