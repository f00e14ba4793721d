// Everything that the bot writes. Each failure leaves here as a `DeliveryError`.

import type { InlineKeyboardMarkup, Message } from 'grammy/types';
import { type Api, InputFile } from 'grammy/web';
import type { Address } from '../../chat.ts';
import { inGroupsOf } from '../../util/lists.ts';
import { type OutgoingFile, readUpload } from '../files.ts';
import { handlePattern, type TelegramText } from '../markdown/telegram.ts';
import { failDelivery, failIfUnconfirmed, isRefusal } from './client.ts';
import type { Piece } from './pieces.ts';

const buttonsPerRow = 2;

// A link preview would make Telegram fetch any address that a model wrote, with whatever it put in there.
const noLinkPreview = { is_disabled: true };

export class Sender {
  readonly #api: Api;
  readonly #uploads: Api;

  /** `uploads` is a client with more patience. */
  constructor(api: Api, uploads: Api) {
    this.#api = api;
    this.#uploads = uploads;
  }

  async send(address: Address, piece: Piece, silent?: true): Promise<string> {
    const sent = await deliver(piece, (content) =>
      this.#post(address, content, silent).catch((error) => failIfUnconfirmed(error, Boolean(piece.file))),
    );
    return `${sent.message_id}`;
  }

  async edit({ chat }: Address, messageId: string, piece: Piece): Promise<void> {
    await deliver(piece, ({ text, entities }) =>
      this.#api.raw
        .editMessageText({
          chat_id: chat,
          message_id: Number(messageId),
          text,
          entities,
          reply_markup: keyboardOf(piece),
          link_preview_options: noLinkPreview,
        })
        .catch((error) => (isRefusal(error, /not modified/) ? undefined : Promise.reject(error))),
    );
  }

  async delete({ chat }: Address, messageId: string): Promise<void> {
    await this.#api.deleteMessage(chat, Number(messageId)).catch(failDelivery);
  }

  async draft(address: Address, draftId: number, piece: TelegramText): Promise<void> {
    const target = { chat_id: Number(address.chat), message_thread_id: threadOf(address), draft_id: draftId };
    await deliver(piece, ({ text, entities }) => this.#api.raw.sendMessageDraft({ ...target, text, entities }));
  }

  async typing(address: Address): Promise<void> {
    await this.#api
      .sendChatAction(address.chat, 'typing', { message_thread_id: threadOf(address) })
      .catch(failDelivery);
  }

  #post(address: Address, piece: Piece, silent?: true): Promise<Message> {
    const { text, entities, replyTo, file } = piece;
    const envelope = {
      chat_id: address.chat,
      message_thread_id: threadOf(address),
      reply_parameters: replyTo ? { message_id: Number(replyTo), allow_sending_without_reply: true } : undefined,
      reply_markup: keyboardOf(piece),
      disable_notification: silent,
    };
    if (!file) return this.#api.raw.sendMessage({ ...envelope, text, entities, link_preview_options: noLinkPreview });
    return toUpload(file).then((document) =>
      this.#uploads.raw.sendDocument({ ...envelope, document, caption: text, caption_entities: entities }),
    );
  }
}

/** If Telegram refuses the styles, the words still go out. */
function deliver<Result>(piece: Piece, call: (piece: Piece) => Promise<Result>): Promise<Result> {
  return call(piece).catch((error) =>
    piece.entities?.length && isRefusal(error, /entit|url|user not found/i)
      ? call(withoutStyles(piece)).catch(failDelivery)
      : failDelivery(error),
  );
}

function withoutStyles(piece: Piece): Piece {
  // Without its entity a handle would ping. The wide sign looks alike and keeps the length.
  const text = piece.text.replace(handlePattern, (handle) => `＠${handle.slice(1)}`);
  return { ...piece, text, entities: undefined };
}

function threadOf({ thread }: Address): number | undefined {
  return thread ? Number(thread) : undefined;
}

function keyboardOf({ buttons }: Piece): InlineKeyboardMarkup | undefined {
  if (!buttons?.length) return undefined;
  const keys = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
  return { inline_keyboard: inGroupsOf(buttonsPerRow, keys) };
}

async function toUpload(file: OutgoingFile): Promise<InputFile> {
  const { name, data } = await readUpload(file, 'telegram');
  // The name goes into a header of the upload as it is.
  return new InputFile(data, name.replace(/[\p{Cc}";\\/]/gu, '_'));
}
