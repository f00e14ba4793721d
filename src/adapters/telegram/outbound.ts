// Splits, sends and previews what the bot writes. Every failure is thrown as a `DeliveryError`.

import { randomInt } from 'node:crypto';
import type { InlineKeyboardMarkup, Message, MessageEntity, ReactionTypeEmoji } from 'grammy/types';
import { type Api, InputFile } from 'grammy/web';
import { type Address, type OutgoingMessage, type Person, splitPersonId } from '../../chat.ts';
import { inGroupsOf } from '../../util/lists.ts';
import type { Adapter, Preview } from '../adapter.ts';
import { type OutgoingFile, readUpload } from '../files.ts';
import { toStyled } from '../markdown/render.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import type { Styled } from '../markdown/styled.ts';
import { handlePattern, renderTelegram, type TelegramText } from '../markdown/telegram.ts';
import { messagePreview } from '../preview.ts';
import { failDelivery, failIfUnconfirmed, isRefusal } from './client.ts';
import { textLimit } from './content.ts';

/** With a file, the text is its caption. */
export type Chunk = TelegramText & Pick<OutgoingMessage, 'buttons' | 'replyTo' | 'file'>;

type FileEnvelope = Omit<Parameters<Api['raw']['sendDocument']>[0], 'document'>;

const voiceTypes = ['audio/ogg', 'audio/mpeg'];
const captionLimit = 1024;
const buttonsPerRow = 2;

// A link preview would make Telegram fetch any address that a model wrote, with whatever it put in there.
const noLinkPreview = { is_disabled: true };

/** `uploads` is a client with a longer timeout than `api`. */
export function createOutbound(
  api: Api,
  uploads: Api,
  groupPreviewMs: number,
): Omit<Adapter<Chunk>, 'platform' | 'run'> {
  function post(address: Address, chunk: Chunk, silent?: true): Promise<Message> {
    const { text, entities, replyTo, file } = chunk;
    const envelope = {
      chat_id: address.chat,
      message_thread_id: threadOf(address),
      reply_parameters: replyTo ? { message_id: Number(replyTo), allow_sending_without_reply: true } : undefined,
      reply_markup: keyboardOf(chunk),
      disable_notification: silent,
    };
    if (!file) return api.raw.sendMessage({ ...envelope, text, entities, link_preview_options: noLinkPreview });
    return postFile({ ...envelope, caption: text, caption_entities: entities }, file);
  }

  async function postFile(envelope: FileEnvelope, file: OutgoingFile): Promise<Message> {
    const { name, data, kind, mediaType } = await readUpload(file, 'telegram');
    // The name goes into a header of the upload as it is.
    const content = (): InputFile => new InputFile(data, name.replace(/[\p{Cc}";\\/]/gu, '_'));
    const asDocument = (): Promise<Message> => uploads.raw.sendDocument({ ...envelope, document: content() });
    // Telegram refuses a picture that is too long or narrow, and people can forbid voice messages.
    const orDocument = (error: unknown): Promise<Message> =>
      isRefusal(error, /photo|image|voice/i) ? asDocument() : Promise.reject(error);
    // As a document a GIF moves, and as a photo it does not.
    if (kind === 'image' && mediaType !== 'image/gif')
      return uploads.raw.sendPhoto({ ...envelope, photo: content() }).catch(orDocument);
    if (kind === 'voice' && voiceTypes.includes(mediaType))
      return uploads.raw.sendVoice({ ...envelope, voice: content() }).catch(orDocument);
    return asDocument();
  }

  async function send(address: Address, chunk: Chunk, silent?: true): Promise<string> {
    const sent = await withPlainFallback(chunk, (content) =>
      post(address, content, silent).catch((error) => failIfUnconfirmed(error, Boolean(chunk.file))),
    );
    return `${sent.message_id}`;
  }

  async function edit({ chat }: Address, messageId: string, chunk: Chunk): Promise<void> {
    const target = { chat_id: chat, message_id: Number(messageId), reply_markup: keyboardOf(chunk) };
    await withPlainFallback(chunk, ({ text, entities }) =>
      api.raw
        .editMessageText({ ...target, text, entities, link_preview_options: noLinkPreview })
        .catch((error) => (isRefusal(error, /not modified/) ? undefined : Promise.reject(error))),
    );
  }

  /** Only DMs have drafts. Telegram removes one by itself, when the reply comes or after 30 seconds. */
  function draftPreview(address: Address): Preview {
    const draftId = randomInt(1, 2 ** 31);
    const target = { chat_id: Number(address.chat), message_thread_id: threadOf(address), draft_id: draftId };
    return {
      async update(markdown) {
        const chunk = await newestChunk(markdown);
        if (!chunk) return;
        await withPlainFallback(chunk, ({ text, entities }) => api.raw.sendMessageDraft({ ...target, text, entities }));
      },
    };
  }

  function groupPreview(address: Address): Preview {
    return messagePreview<Chunk>(
      {
        render: newestChunk,
        send: (chunk) => send(address, chunk, true),
        edit: (id, chunk) => edit(address, id, chunk),
      },
      groupPreviewMs,
    );
  }

  return {
    split: splitMessage,
    send: (address, chunk) => send(address, chunk),
    edit,
    async remove({ chat }, messageId) {
      await api.deleteMessage(chat, Number(messageId)).catch(failDelivery);
    },
    async react({ chat }, messageId, given) {
      // Telegram spells its reactions without the variation selector.
      const emoji = given.replaceAll('\uFE0F', '') as ReactionTypeEmoji['emoji'];
      await api.setMessageReaction(chat, Number(messageId), [{ type: 'emoji', emoji }]).catch(failDelivery);
    },
    async typing(address) {
      await api.sendChatAction(address.chat, 'typing', { message_thread_id: threadOf(address) }).catch(failDelivery);
    },
    preview: (address) => (address.type === 'dm' ? draftPreview(address) : groupPreview(address)),
  };
}

/** If Telegram refuses the styles, the text is sent again without them. */
function withPlainFallback<Result>(chunk: Chunk, call: (chunk: Chunk) => Promise<Result>): Promise<Result> {
  return call(chunk).catch((error) =>
    chunk.entities?.length && isRefusal(error, /entit|url|user not found/i)
      ? call(withoutStyles(chunk)).catch(failDelivery)
      : failDelivery(error),
  );
}

function withoutStyles(chunk: Chunk): Chunk {
  // Without its entity a handle would ping. The wide sign looks alike and keeps the length.
  const text = chunk.text.replace(handlePattern, (handle) => `＠${handle.slice(1)}`);
  return { ...chunk, text, entities: undefined };
}

function threadOf({ thread }: Address): number | undefined {
  return thread ? Number(thread) : undefined;
}

function keyboardOf({ buttons }: Chunk): InlineKeyboardMarkup | undefined {
  if (!buttons?.length) return undefined;
  const keys = buttons.map(({ label, data }) => ({ text: label, callback_data: data }));
  return { inline_keyboard: inGroupsOf(buttonsPerRow, keys) };
}

function splitMessage(message: OutgoingMessage): Chunk[] | Promise<Chunk[]> {
  const styled = toStyled(message);
  return styled instanceof Promise ? styled.then((parsed) => arrange(message, parsed)) : arrange(message, styled);
}

function arrange({ mention, file, replyTo, buttons }: OutgoingMessage, styled: Styled): Chunk[] {
  const chunks: Chunk[] = mention ? renderWithMention(styled, mention) : renderTelegram(styled, textLimit);
  if (file) {
    const [only] = chunks;
    // A message with buttons is edited later, and its new text may not fit in a caption.
    if (only && chunks.length === 1 && only.text.length <= captionLimit && !buttons?.length) only.file = file;
    else chunks.unshift({ text: '', file });
  }
  const first = chunks[0];
  const last = chunks.at(-1);
  if (first) first.replyTo = replyTo;
  if (last) last.buttons = buttons;
  return chunks;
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

async function newestChunk(markdown: string): Promise<Chunk | undefined> {
  return (await splitMessage({ text: markdown, markdown: true })).at(-1);
}
