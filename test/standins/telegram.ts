// A strict Bot API on loopback, and the people who use it. Its cost per message does not grow with the history.
import type { Account, PlatformStandIn, Room, SayOptions } from './platform.ts';
import { botUser, Chats, type SeenOnTelegram } from './telegram-chats.ts';
import { check, checkCommands, detectEntities, Refusal } from './telegram-rules.ts';
import { BotApiServer, type Params } from './telegram-server.ts';

export interface TelegramOptions {
  /** In groups the bot then gets only commands and replies to it. Default: off. */
  privacyMode?: boolean;
}

interface TelegramSayOptions extends SayOptions {
  /** Posts as this group or channel, under Telegram's shared placeholder account. */
  as?: { id: string; title: string };
  /** Messages with the same value are one album. Several `files` make one by themselves. */
  album?: string;
  /** Further fields of the Bot API's message, such as `sticker`. */
  fields?: Params;
}

export async function startTelegram(options: TelegramOptions = {}): Promise<TelegramStandIn> {
  const telegram = new TelegramStandIn(options);
  await telegram.listen();
  return telegram;
}

export class TelegramStandIn extends BotApiServer implements PlatformStandIn {
  readonly platform = 'telegram';
  readonly hasButtons = true;
  readonly bot = botUser;
  /** The command menu by language code. `''` is the default one. */
  readonly menus: Record<string, { command: string; description: string }[]> = {};
  private readonly chats = new Chats();
  readonly reactions = this.chats.reactions;
  private readonly presses = new Map<string, (answer: string) => void>();
  /** Each is a group's id and an account's. */
  private readonly members = new Set<string>();
  private serial = 0;

  constructor(private readonly options: TelegramOptions) {
    super(`${botUser.id}:stand-in-token-0123456789abcdefghijk`);
    this.methods = {
      ...this.chats.methods,
      getMe: () => ({ ...botUser, can_join_groups: true, can_read_all_group_messages: !options.privacyMode }),
      setMyCommands: ({ commands, language_code = '' }) => {
        checkCommands(commands);
        this.menus[language_code] = commands;
        return true;
      },
      getChatMember: ({ chat_id, user_id }) => ({
        status: this.members.has(`${chat_id} ${user_id}`) ? 'member' : 'left',
        user: { id: user_id, is_bot: false, first_name: 'Someone' },
      }),
      getFile: ({ file_id }) => {
        const content = this.files.get(file_id);
        check(content, 'invalid file_id');
        check(content.length <= 20 * 2 ** 20, 'file is too big');
        return { file_id, file_size: content.length, file_path: file_id };
      },
      answerCallbackQuery: ({ callback_query_id: id, text = '' }) => {
        check([...text].length <= 200, 'MESSAGE_TOO_LONG');
        const resolve = this.presses.get(id);
        if (!resolve) throw new Refusal(400, 'Bad Request: query is too old or query ID is invalid');
        this.presses.delete(id);
        resolve(text);
        return true;
      },
    };
  }

  get config() {
    return { token: this.token, apiRoot: this.apiRoot };
  }

  get adapterConfig() {
    return { telegram: this.config };
  }

  say(from: Account, room: Room, words: string, options: TelegramSayOptions = {}): string {
    const { files = [], as } = options;
    if (!as) this.members.add(`${room.id} ${from.id}`);
    const text = words.replace(/@bot\b/g, `@${botUser.username}`);
    const entities = detectEntities(text);
    const placeholder = { id: as?.id === room.id ? 1087968824 : 136817688, is_bot: true, first_name: 'Group' };
    const common = {
      from: as ? placeholder : this.userOf(from),
      sender_chat: as && { id: +as.id, type: as.id === room.id ? 'supergroup' : 'channel', title: as.title },
      forward_origin: options.forwarded ? { type: 'hidden_user', date: 1, sender_user_name: 'Someone' } : undefined,
      media_group_id: options.album ?? (files.length > 1 ? `album${++this.serial}` : undefined),
    };
    const caption = text ? { caption: text, caption_entities: entities } : {};
    const contents = files.map((file, index) => ({ ...this.mediaOf(file), ...(index === 0 && caption) }));
    const ids = (files.length > 0 ? contents : [text ? { text, entities } : {}]).map((content) => {
      const { wire } = this.chats.post(room, { ...common, ...content, ...options.fields }, options.quote);
      if (this.reachesBot(room, wire)) this.push('message', wire);
      return `${wire.message_id}`;
    });
    return ids[0] as string;
  }

  press(from: Account, room: Room, messageId: string, data: string): Promise<string> {
    const chat = this.chats.open(room);
    const message = chat.posts.get(+messageId)?.wire ?? { message_id: +messageId, date: 0, chat: chat.wire };
    const id = `press${++this.serial}`;
    this.push('callback_query', { id, from: this.userOf(from), message, chat_instance: room.id, data });
    return new Promise((resolve) => this.presses.set(id, resolve));
  }

  addBot(by: Account, room: Room, status: 'member' | 'administrator' = 'member') {
    const chat = Object.assign(this.chats.open(room), { forbidden: undefined, botIsAdmin: status !== 'member' });
    const from = this.userOf(by);
    const change = { old_chat_member: { status: 'left', user: botUser }, new_chat_member: { status, user: botUser } };
    this.push('my_chat_member', { chat: chat.wire, from, date: Math.floor(Date.now() / 1000), ...change });
    this.push('message', this.chats.post(room, { from, new_chat_members: [botUser] }).wire);
  }

  join(account: Account, room: Room) {
    this.members.add(`${room.id} ${account.id}`);
    const from = this.userOf(account);
    this.push('message', this.chats.post(room, { from, new_chat_members: [from] }).wire);
  }

  /** A large group does not announce who leaves. */
  leave(account: Account, room: Room, { announce = true } = {}) {
    this.members.delete(`${room.id} ${account.id}`);
    const from = this.userOf(account);
    if (announce) this.push('message', this.chats.post(room, { from, left_chat_member: from }).wire);
  }

  kickBot(room: Room) {
    this.chats.open(room).forbidden = 'bot was kicked from the supergroup chat';
  }

  blockDms(account: Account, blocked = true) {
    this.chats.open({ type: 'dm', id: account.id }).forbidden = blocked ? 'bot was blocked by the user' : undefined;
  }

  /** Upgrades a group to a supergroup, and gives the new room. With `announce: false`, only a send finds out. */
  migrate(by: Account, room: Room, id: string, { announce = true } = {}): Room {
    const moved = { ...room, id };
    this.chats.open(room).movedTo = this.chats.open(moved).wire.id;
    if (announce) {
      const from = this.userOf(by);
      this.push('message', this.chats.post(room, { from, migrate_to_chat_id: +id }).wire);
      this.push('message', this.chats.post(moved, { from, migrate_from_chat_id: +room.id }).wire);
    }
    return moved;
  }

  seen(room: Room): SeenOnTelegram[] {
    return [...(this.chats.open(room).topics.get(room.thread ?? '') ?? [])];
  }

  /** Every draft that the bot has shown in a DM, oldest first. */
  drafts(room: Room): string[] {
    return this.chats.open(room).drafts;
  }

  /** The listener also gets the message, so that a load test need not copy the history with `seen`. */
  onChange(listener: (room: Room, message: SeenOnTelegram) => void): () => void {
    this.chats.listeners.add(listener);
    return () => this.chats.listeners.delete(listener);
  }

  private userOf({ id, name, handle, language }: Account) {
    if (handle) this.chats.idsByHandle.set(`@${handle.toLowerCase()}`, id);
    return { id: +id, is_bot: false, first_name: name, username: handle, language_code: language };
  }

  private mediaOf({ kind, name, mediaType, content }: NonNullable<SayOptions['files']>[number]) {
    const file = { file_id: `file${++this.serial}`, file_size: content.length };
    this.files.set(file.file_id, content);
    const thumbnail = { file_id: 'thumbnail', width: 90, height: 60, file_size: 1 };
    if (kind === 'image') return { photo: [thumbnail, { ...file, width: 1280, height: 853 }] };
    if (kind === 'voice') return { voice: { ...file, duration: 1, mime_type: mediaType } };
    return { document: { ...file, file_name: name, mime_type: mediaType } };
  }

  private reachesBot(room: Room, { text = '', reply_to_message: quoted }: Params) {
    const chat = this.chats.open(room);
    if (!this.options.privacyMode || room.type === 'dm' || chat.botIsAdmin) return true;
    const command = text.match(/^\/\w+(?:@(\w+))?/);
    if (command) return command[1] ? command[1] === botUser.username : chat.botHasPosted;
    return quoted?.from.id === botUser.id && !quoted.forum_topic_created;
  }
}
