// Matrix, as an application service. The plugin logs in and checks the homeserver's token. Its encoder puts
// backslashes into plain text and knows no DMs, threads or edits, so messages are built here.
import type { Session } from 'koishi';
import type { Address } from '../../chat.ts';
import { randomId } from '../../util/ids.ts';
import { uploadDeadlineMs } from '../files.ts';
import { escapeText, linkTag, renderHtml } from '../markdown/html.ts';
import { flatten } from '../markdown/styled.ts';
import { explainStatus, type HttpError, plainSessions, stream } from './common.ts';
import { type Bot, type Dialect, httpOf, type Refusal, type Setup, type Words } from './dialect.ts';
import { receive, receiveAll, type Transaction } from './matrix-events.ts';
import { dmWith, lookUp, roomPath } from './matrix-rooms.ts';
import type { LoadedPlugin } from './plugins.ts';

const typingMs = 6000;

async function roomOf(bot: Bot, { type, chat }: Address): Promise<string> {
  return type === 'dm' ? dmWith(bot, chat) : chat;
}

function contentOf(words: Words): object {
  const { ping } = words;
  const pill = ping ? `${linkTag(`https://matrix.to/#/${ping}`)}${escapeText(ping)}</a> ` : '';
  return {
    msgtype: 'm.text',
    body: `${ping ? `${ping} ` : ''}${flatten(words)}`,
    format: 'org.matrix.custom.html',
    formatted_body: pill + renderHtml(words),
    // With this present, names and "@room" in the text ping nobody.
    'm.mentions': ping ? { user_ids: [ping] } : {},
    // An empty list asks clients not to fetch previews of links.
    'com.beeper.linkpreviews': [],
  };
}

function relationOf({ thread }: Address, quote?: string): object | undefined {
  const reply = { 'm.in_reply_to': { event_id: quote ?? thread } };
  if (thread) return { rel_type: 'm.thread', event_id: thread, is_falling_back: !quote, ...reply };
  return quote ? reply : undefined;
}

/** Within one log-in, the homeserver posts a message once however often it gets the same `nonce`. */
async function post(bot: Bot, address: Address, content: object, nonce: string): Promise<string> {
  return (await httpOf(bot).put(roomPath(await roomOf(bot, address), 'send', 'm.room.message', nonce), content))
    .event_id;
}

function explain(error: unknown): Refusal {
  const { reason, failure } = explainStatus(error);
  const { errcode, error: words } = (error as HttpError<{ errcode?: string; error?: string }>).response?.data ?? {};
  return { reason: errcode ? `Matrix refused it with ${errcode}: ${words}` : reason, failure };
}

const requests: Pick<Dialect, 'membership' | 'say' | 'edit' | 'react' | 'typing' | 'upload' | 'download'> = {
  say: (bot, address, words, nonce) =>
    post(bot, address, { ...contentOf(words), 'm.relates_to': relationOf(address, words.quote) }, nonce),
  async edit(bot, address, event_id, words) {
    const content = contentOf(words);
    const replacement = { 'm.new_content': content, 'm.relates_to': { rel_type: 'm.replace', event_id } };
    await post(bot, address, { ...content, 'm.mentions': {}, ...replacement }, randomId());
  },
  async react(bot, address, event_id, key) {
    const path = roomPath(await roomOf(bot, address), 'send', 'm.reaction', randomId());
    await httpOf(bot).put(path, { 'm.relates_to': { rel_type: 'm.annotation', event_id, key } });
  },
  async membership(bot, { chat }, account) {
    const member = await lookUp<{ membership: string }>(bot, roomPath(chat, 'state', 'm.room.member', account));
    return { isMember: member?.membership === 'join' };
  },
  async typing(bot, address) {
    await httpOf(bot).put(roomPath(await roomOf(bot, address), 'typing', bot.selfId), {
      typing: true,
      timeout: typingMs,
    });
  },
  async upload(bot, address, { name, data, kind, mediaType: mimetype }, nonce) {
    const msgtype = { image: 'm.image', voice: 'm.audio', document: 'm.file' }[kind];
    const options = { params: { filename: name }, headers: { 'content-type': mimetype }, timeout: uploadDeadlineMs };
    const { content_uri: url } = await httpOf(bot).post('/media/v3/upload', data, options);
    const file = { msgtype, body: name, filename: name, url, info: { mimetype, size: data.length } };
    return post(bot, address, { ...file, 'm.mentions': {}, 'm.relates_to': relationOf(address) }, nonce);
  },
  async download(bot, { src = '' }, signal) {
    // The sender writes this address, and the request carries the bot's token.
    const [, path] = /^mxc:\/\/([\w[][\w.:[\]-]*\/[\w-]+)$/.exec(src) ?? [];
    if (!path) throw new Error('The file is not stored on Matrix.');
    return stream(httpOf(bot), `/client/v1/media/download/${path}`, { signal });
  },
};

export function setUpMatrix({ name, options }: LoadedPlugin): Setup {
  const dialect: Dialect = {
    ...plainSessions,
    ...requests,
    hasStyles: true,
    readsEvents: true,
    explain,
    advice: `Check that the homeserver is running and has Errand's registration file, with the id and tokens of adapters.koishi.plugins.${name}.`,
    onCreate(bot, connection) {
      // The plugin dispatches the invitations that it finds waiting at the start.
      const dispatch = ({ event }: Session): void =>
        void (event._data && receive(bot, connection, event._data).catch(() => {}));
      // It syncs again for each of them, without handling a failure.
      const { syncRooms } = bot as Bot & { syncRooms(): Promise<unknown> };
      Object.assign(bot, { dispatch, syncRooms: () => syncRooms.call(bot).catch(connection.fail) });
    },
    onConnect(bot, connection) {
      Object.assign(bot.adapter, { transactions: (request: Transaction) => void receiveAll(bot, connection, request) });
    },
  };
  return { platform: 'matrix', options, dialect, needsServer: true };
}
