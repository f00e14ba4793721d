// The chats of the Telegram stand-in, and the Bot API methods that write to them.
import type { Room, Seen } from './platform.ts';
import { buttonsOf, check, checkText, type Entity, pingsOf, Refusal } from './telegram-rules.ts';
import type { Params } from './telegram-server.ts';

export const botUser = { id: 7000, is_bot: true, first_name: 'Errand', username: 'errand_bot' };

export interface SeenOnTelegram extends Seen {
  entities: Entity[];
  /** Whether Telegram was left free to fetch its links. */
  linkPreview: boolean;
}

interface Post {
  wire: Params;
  room: Room;
  /** Only the bot's messages have this. */
  seen?: SeenOnTelegram;
}

export interface Chat {
  wire: Params;
  posts: Map<number, Post>;
  /** The bot's messages by topic. `''` is General, or the whole chat. */
  topics: Map<string, Set<SeenOnTelegram>>;
  drafts: string[];
  movedTo?: number;
  /** Why the bot may not write here. */
  forbidden?: string;
  botIsAdmin?: boolean;
  botHasPosted?: boolean;
}

export class Chats {
  readonly listeners = new Set<(room: Room, message: SeenOnTelegram) => void>();
  readonly idsByHandle = new Map<string, string>();
  /** The bot's reactions, by message id. */
  readonly reactions = new Map<string, string>();
  private readonly byId = new Map<string, Chat>();
  // Far from the small numbers that tests give to topics, whose ids are message ids too.
  private lastMessageId = 100_000;

  open({ id, type, title, thread }: Room): Chat {
    if (!/^-?\d+$/.test(id)) throw new Error(`Telegram's ids are whole numbers, and "${id}" is not one.`);
    const chat: Chat = this.byId.get(id) ?? {
      wire: type === 'dm' ? { id: +id, type: 'private' } : { id: +id, type: 'supergroup', title: title ?? 'Group' },
      posts: new Map(),
      topics: new Map([['', new Set()]]),
      drafts: [],
    };
    this.byId.set(id, chat);
    if (thread && !chat.topics.has(thread)) chat.topics.set(thread, new Set());
    return chat;
  }

  /** Adds a message, with the thread and reply fields that Telegram would give it. */
  post(room: Room, fields: Params, replyTo?: string | number): Post {
    const chat = this.open(room);
    const wire: Params = { message_id: ++this.lastMessageId, date: Math.floor(Date.now() / 1000), chat: chat.wire };
    const quoted = chat.posts.get(Number(replyTo))?.wire;
    if (quoted) wire.reply_to_message = { ...quoted, reply_to_message: undefined };
    if (room.thread) {
      Object.assign(wire, { is_topic_message: true, message_thread_id: +room.thread });
      const creation = { message_id: +room.thread, date: 1, chat: chat.wire, from: botUser };
      wire.reply_to_message ??= { ...creation, forum_topic_created: { name: 'Topic', icon_color: 0 } };
    } else if (quoted && room.type === 'group') wire.message_thread_id = quoted.message_thread_id ?? quoted.message_id;
    const post = { wire: Object.assign(wire, fields), room };
    chat.posts.set(wire.message_id, post);
    return post;
  }

  readonly methods = {
    sendMessage: (params: Params) => {
      checkText(params.text, params.entities);
      return this.send(params, { text: params.text });
    },
    sendDocument: (params: Params) => {
      const file = params[`${params.document}`.replace('attach://', '')];
      check(file, 'there is no document in the request');
      check(file.content.length > 0, 'file must be non-empty');
      if (file.content.length > 50 * 2 ** 20) throw new Refusal(413, 'Request Entity Too Large', { violation: true });
      if (params.caption) checkText(params.caption, params.caption_entities, 1024);
      return this.send(params, { caption: params.caption, document: { file_name: file.name } }, file);
    },
    sendPhoto: (params: Params) => {
      const file = params[`${params.photo}`.replace('attach://', '')];
      check(file && file.content.length <= 10 * 2 ** 20, 'there is no photo of at most 10 MB in the request');
      const [width, height] = [16, 20].map((at) => (file.content[1] === 0x50 ? file.content.readUInt32BE(at) : 1));
      if (width + height > 10_000) throw new Refusal(400, 'Bad Request: PHOTO_INVALID_DIMENSIONS');
      return this.send(params, { caption: params.caption, photo: [{ width, height }] }, { ...file, shownAs: 'image' });
    },
    sendVoice: (params: Params) => {
      const file = params[`${params.voice}`.replace('attach://', '')];
      check(file, 'there is no voice in the request');
      return this.send(params, { voice: { duration: 1 } }, { ...file, shownAs: 'voice' });
    },
    editMessageText: (params: Params) => {
      checkText(params.text, params.entities);
      return this.edit(params);
    },
    deleteMessage: (params: Params) => {
      const { chat, wire, room, seen } = this.ownPost(params, 'delete');
      chat.posts.delete(wire.message_id);
      chat.topics.get(room.thread ?? '')?.delete(seen);
      this.changed(room, seen);
      return true;
    },
    sendMessageDraft: (params: Params) => {
      const { chat, room } = this.target(params);
      check(room.type === 'dm', 'drafts are for private chats only');
      check(Number.isInteger(params.draft_id) && params.draft_id !== 0, 'draft_id must be non-zero');
      checkText(params.text, params.entities);
      chat.drafts.push(params.text);
      return true;
    },
    setMessageReaction: (params: Params) => {
      check(this.target(params).chat.posts.has(params.message_id), 'message to react not found');
      const [{ emoji }] = params.reaction;
      // Telegram takes about seventy.
      if (!['👍', '👎', '❤', '🔥', '🎉', '👀', '👌', '🙏'].includes(emoji))
        throw new Refusal(400, 'Bad Request: REACTION_INVALID');
      this.reactions.set(`${params.message_id}`, emoji);
      return true;
    },
    sendChatAction: (params: Params) => Boolean(this.target(params)),
  };

  private target({ chat_id, message_thread_id }: Params) {
    const id = `${chat_id}`;
    const chat = this.byId.get(id) ?? (+id > 0 ? this.open({ type: 'dm', id }) : undefined);
    if (!chat) throw new Refusal(400, 'Bad Request: chat not found');
    if (chat.forbidden) throw new Refusal(403, `Forbidden: ${chat.forbidden}`);
    if (chat.movedTo) {
      const parameters = { migrate_to_chat_id: chat.movedTo };
      throw new Refusal(400, 'Bad Request: group chat was upgraded to a supergroup chat', { parameters });
    }
    const room: Room = { type: chat.wire.type === 'private' ? 'dm' : 'group', id };
    if (message_thread_id !== undefined) room.thread = `${message_thread_id}`;
    check(room.thread !== '1' && chat.topics.has(room.thread ?? ''), 'message thread not found');
    return { chat, room };
  }

  private contentOf(params: Params) {
    check(!params.parse_mode, 'this stand-in takes entities, not parse_mode');
    const text: string = params.text ?? params.caption ?? '';
    const entities: Entity[] = params.entities ?? params.caption_entities ?? [];
    return {
      text,
      entities,
      buttons: buttonsOf(params.reply_markup),
      pinged: pingsOf(text, entities).map((ping) => this.idsByHandle.get(ping.toLowerCase()) ?? ping),
      linkPreview: params.text !== undefined && !params.link_preview_options?.is_disabled,
    };
  }

  private send(params: Params, fields: Params, file?: Seen['file']) {
    const { chat, room } = this.target(params);
    const content = this.contentOf(params);
    const reply = params.reply_parameters;
    const quoted = chat.posts.has(reply?.message_id);
    check(!reply || quoted || reply.allow_sending_without_reply, 'message to be replied not found');
    const post = this.post(room, { from: botUser, ...fields }, reply?.message_id);
    const replyTo = quoted ? `${reply.message_id}` : undefined;
    post.seen = { id: `${post.wire.message_id}`, ...content, replyTo, file, edits: 0 };
    chat.topics.get(room.thread ?? '')?.add(post.seen);
    chat.botHasPosted = true;
    this.changed(room, post.seen);
    return post.wire;
  }

  private ownPost(params: Params, verb: string) {
    const { chat } = this.target(params);
    const post = chat.posts.get(params.message_id);
    if (!post?.seen) throw new Refusal(400, `Bad Request: message to ${verb} not found`);
    return { chat, wire: post.wire, room: post.room, seen: post.seen };
  }

  private edit(params: Params) {
    const { wire, room, seen } = this.ownPost(params, 'edit');
    check(wire.text, 'there is no text in the message to edit');
    const content = this.contentOf(params);
    const look = ({ text, entities, buttons }: typeof content) => JSON.stringify([text, entities, buttons]);
    if (look(content) === look(seen)) throw new Refusal(400, 'Bad Request: message is not modified');
    Object.assign(seen, content, { edits: seen.edits + 1 });
    wire.text = content.text;
    this.changed(room, seen);
    return wire;
  }

  private changed(room: Room, message: SeenOnTelegram) {
    for (const listener of this.listeners) listener(room, message);
  }
}
