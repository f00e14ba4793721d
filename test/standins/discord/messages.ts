// Posting, reading, editing and deleting messages.
import type { Room } from '../platform.ts';
import { messageContentIntent, type startGateway } from './gateway.ts';
import type { Call, Routes } from './http.ts';
import { checkMessage, displayed, type MessageBody, must, pingsOf, Refusal } from './rules.ts';
import { bot, type Channel, type createWorld, type Post, userOf } from './world.ts';

export function createMessages(
  world: ReturnType<typeof createWorld>,
  gateway: ReturnType<typeof startGateway>,
  knobs: { contentIntent: boolean; readsHistory: boolean },
) {
  /** The bot's reactions, by message id. */
  const reactions = new Map<string, string>();
  const listeners = new Set<(room: Room) => void>();
  const blocked = new Set<string>();
  const nonces = new Map<string, Post>();

  function visible({ payload }: Post, channel: Channel, hasIntent: boolean) {
    const open = hasIntent || !channel.guild || payload.author === bot || payload.content.includes(`<@${bot.id}>`);
    return open ? payload : { ...payload, content: '', attachments: [] };
  }

  function publish(channel: Channel, author: Post['payload']['author'], content: string, more = {}) {
    const id = world.snowflake();
    const mentions = [...content.matchAll(/<@!?(\d+)>/g)].flatMap(([, mentioned = '']) => {
      const account = world.accounts.get(mentioned);
      return mentioned === bot.id ? [bot as object] : account ? [userOf(account)] : [];
    });
    const timestamp = new Date().toISOString();
    const post: Post = {
      payload: { id, channel_id: channel.id, type: 0, author, content, timestamp, mentions, attachments: [], ...more },
    };
    channel.posts.set(id, post);
    channel.lastMessageId = id;
    gateway.dispatch('MESSAGE_CREATE', {
      ...visible(post, channel, Boolean(gateway.intents() & messageContentIntent)),
      channel_type: world.channelPayload(channel).type,
      guild_id: channel.guild?.id,
    });
    return post;
  }

  function view(body: MessageBody) {
    const { content = '', components = [] } = body;
    const buttons = components.flatMap((row) =>
      row.components.map(({ label, custom_id }) => ({ label, data: custom_id })),
    );
    return { content, buttons, text: displayed(content, (id) => world.accounts.get(id)?.name ?? id) };
  }

  function changed({ room }: Channel) {
    for (const listener of listeners) listener(room);
  }

  function createMessage({ ids: [channelId = ''], body: sent, file }: Call) {
    const body: MessageBody = sent;
    const channel = world.channel(channelId);
    checkMessage(body, file);
    if (!channel.guild && blocked.has(channel.room.id))
      throw new Refusal(403, 50007, 'Cannot send messages to this user');
    const repeated = body.enforce_nonce && body.nonce && nonces.get(body.nonce);
    if (repeated) return repeated.payload;
    const reference = body.message_reference;
    const quoted = reference && channel.posts.get(reference.message_id)?.payload;
    must(!reference || quoted || reference.fail_if_not_exists === false, 'message_reference: Unknown message');
    const post = publish(channel, bot, body.content ?? '');
    const pinged = pingsOf(body, quoted?.author.id);
    post.seen = { id: post.payload.id, ...view(body), replyTo: quoted?.id, pinged, file, edits: 0 };
    if (body.nonce) nonces.set(body.nonce, post);
    changed(channel);
    return post.payload;
  }

  function ownMessage([channelId = '', id = '']: string[]) {
    const channel = world.channel(channelId);
    const post = channel.posts.get(id);
    if (!post) throw new Refusal(404, 10008, 'Unknown Message');
    if (!post.seen) throw new Refusal(403, 50005, 'Cannot edit a message authored by another user', true);
    return { channel, payload: post.payload, seen: post.seen };
  }

  const routes: Routes = {
    'GET /channels/*/messages': ({ ids: [id = ''], query }) => {
      const channel = world.channel(id);
      const [limit, before, after] = [Number(query.get('limit') ?? 50), query.get('before'), query.get('after')];
      must(limit >= 1 && limit <= 100 && !(before && after), 'limit is 1 to 100, with either before or after');
      const posts = knobs.readsHistory || !channel.guild ? [...channel.posts.values()] : [];
      const page = after
        ? posts.filter(({ payload }) => BigInt(payload.id) > BigInt(after)).slice(0, limit)
        : posts.filter(({ payload }) => !before || BigInt(payload.id) < BigInt(before)).slice(-limit);
      return page.reverse().map((post) => visible(post, channel, knobs.contentIntent));
    },
    'POST /channels/*/messages': createMessage,
    'PATCH /channels/*/messages/*': ({ ids, body: sent }) => {
      const { channel, payload, seen } = ownMessage(ids);
      const body = { content: seen.content, ...(sent as MessageBody) };
      checkMessage(body, seen.file);
      const pinged = [...new Set([...seen.pinged, ...pingsOf(body)])];
      Object.assign(seen, view(body), { pinged, edits: seen.edits + 1 }, !body.components && { buttons: seen.buttons });
      payload.content = body.content;
      changed(channel);
      return payload;
    },
    'PUT /channels/*/messages/*/reactions/*/@me': ({ ids: [, id = '', emoji = ''] }) =>
      void reactions.set(id, decodeURIComponent(emoji)),
    'DELETE /channels/*/messages/*': ({ ids }) => {
      const { channel, payload } = ownMessage(ids);
      channel.posts.delete(payload.id);
      changed(channel);
    },
  };

  return { routes, publish, listeners, blocked, reactions };
}
