// An outgoing message as the API calls that carry it.
import type { MessageEntity } from 'grammy/types';
import { type OutgoingMessage, type Person, splitPersonId } from '../../chat.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import { type Styled, toStyled } from '../markdown/styled.ts';
import { renderTelegram, type TelegramText } from '../markdown/telegram.ts';

/** With a file, the text is its caption. */
export type Piece = TelegramText & Pick<OutgoingMessage, 'buttons' | 'replyTo' | 'file'>;

const textLimit = 4096;
const captionLimit = 1024;

export function toPieces(message: OutgoingMessage): Piece[] | Promise<Piece[]> {
  const styled = toStyled(message);
  return styled instanceof Promise ? styled.then((parsed) => arrange(message, parsed)) : arrange(message, styled);
}

function arrange({ mention, file, replyTo, buttons }: OutgoingMessage, styled: Styled): Piece[] {
  const pieces: Piece[] = mention ? renderWithMention(styled, mention) : renderTelegram(styled, textLimit);
  if (file) {
    const [only] = pieces;
    // A message with buttons is edited later, and its new text may not fit in a caption.
    if (only && pieces.length === 1 && only.text.length <= captionLimit && !buttons?.length) only.file = file;
    else pieces.unshift({ text: '', file });
  }
  const first = pieces[0];
  const last = pieces.at(-1);
  if (first) first.replyTo = replyTo;
  if (last) last.buttons = buttons;
  return pieces;
}

function renderWithMention(styled: Styled, person: Person): TelegramText[] {
  const { platform, account } = splitPersonId(person.id);
  if (platform !== 'telegram' || person.anonymous) return renderTelegram(styled, textLimit);
  const name = shortenByGraphemes(person.name.trim(), 64) || account;
  const lead = `${name}${styled.spans[0]?.start === 0 ? '\n' : ' '}`;
  const [first = { text: '' }, ...rest] = renderTelegram(styled, textLimit - lead.length);
  const user = { id: Number(account), is_bot: false, first_name: name };
  const ping: MessageEntity = { type: 'text_mention', offset: 0, length: name.length, user };
  const moved = (first.entities ?? []).map((entity) => ({ ...entity, offset: entity.offset + lead.length }));
  return [{ text: lead + first.text, entities: [ping, ...moved] }, ...rest];
}
