// A strict Discord on loopback: the REST API and the gateway, as far as a bot like Errand uses them.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { messageContentIntent, startGateway } from './discord/gateway.ts';
import { createApi } from './discord/http.ts';
import { createInteractions } from './discord/interactions.ts';
import { createMessages } from './discord/messages.ts';
import { type CommandShape, checkCommands, displayed, type MessageBody, must, Refusal } from './discord/rules.ts';
import { bot, createWorld, userOf } from './discord/world.ts';
import type { Account, PlatformStandIn, Room, SayOptions } from './platform.ts';

const token = 'stand-in.discord.token';

export async function startDiscord() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  let host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  // Its links use the name that it is called by, which is another behind a proxy.
  server.prependListener('request', ({ headers }) => {
    host = headers.host ?? host;
  });
  const knobs = {
    contentIntent: true,
    /** Without Read Message History, a channel's history is given as empty. */
    readsHistory: true,
    auditLog: true,
    identifiesLeft: 1000,
    identifyResetMs: 86_400_000,
    /** Every identify is answered with this close code. */
    refuseIdentify: undefined as number | undefined,
  };
  const violations: string[] = [];
  const files = new Map<string, Buffer>();
  const interactions = createInteractions();
  let commands: CommandShape[] = [];

  const gateway = startGateway(server, {
    refuse(given, intents) {
      if (--knobs.identifiesLeft < 0) violations.push('The identify limit was passed, which resets the token');
      if (given !== token) return 4004;
      return intents & messageContentIntent && !knobs.contentIntent ? 4014 : knobs.refuseIdentify;
    },
    greet(session_id) {
      const guilds = [...world.guilds.values()];
      gateway.dispatch('READY', {
        user: bot,
        application: { id: bot.id },
        session_id,
        resume_gateway_url: `ws://${host}`,
        guilds: guilds.map(({ id }) => ({ id, unavailable: true })),
      });
      for (const guild of guilds) gateway.dispatch('GUILD_CREATE', world.guildPayload(guild));
    },
  });
  const world = createWorld(gateway.dispatch, knobs);

  const { routes, publish, listeners, blocked, reactions } = createMessages(world, gateway, knobs);

  const api = createApi(
    token,
    {
      'GET /gateway/bot': () => ({
        url: `ws://${host}`,
        shards: 1,
        session_start_limit: {
          total: 1000,
          remaining: knobs.identifiesLeft,
          reset_after: knobs.identifyResetMs,
          max_concurrency: 1,
        },
      }),
      'GET /applications/@me': () => ({ id: bot.id, name: 'Errand', bot, flags: knobs.contentIntent ? 1 << 19 : 0 }),
      'PUT /applications/*/commands': ({ body }) => {
        checkCommands(body);
        commands = body;
        return commands;
      },
      'POST /users/@me/channels': ({ body }) => {
        const { recipient_id: id }: { recipient_id: string } = body;
        must(/^\d+$/.test(id), 'recipient_id is not a snowflake');
        return world.channelPayload(world.open({ type: 'dm', id }));
      },
      'GET /channels/*': ({ ids: [id = ''] }) => world.channelPayload(world.channel(id)),
      ...routes,
      'POST /channels/*/typing': ({ ids: [id = ''] }) => void world.channel(id),
      'GET /guilds/*/audit-logs': ({ ids: [id = ''] }) => {
        if (!knobs.auditLog) throw new Refusal(403, 50013, 'Missing Permissions');
        const by = world.guilds.get(id)?.addedBy;
        const entry = { id: world.snowflake(), action_type: 28, target_id: bot.id, user_id: by?.id };
        return { audit_log_entries: by ? [entry] : [], users: by ? [userOf(by), bot] : [] };
      },
      'POST /interactions/*/*/callback': ({ ids: [, key = ''], body }) => interactions.acknowledge(key, body),
      'PATCH /webhooks/*/*/messages/@original': ({ ids: [, key = ''], body }) =>
        interactions.show(key, (body as MessageBody).content),
      'DELETE /webhooks/*/*/messages/@original': ({ ids: [, key = ''] }) => interactions.show(key),
      'GET /attachments/*': ({ ids: [id = ''] }) => files.get(id),
    },
    violations,
  );
  server.on('request', api.listener);

  function attach({ name, mediaType, content }: NonNullable<SayOptions['files']>[number]) {
    const id = world.snowflake();
    files.set(id, content);
    const url = `http://${host}/api/v10/attachments/${id}`;
    return { id, filename: name, content_type: mediaType, size: content.length, url };
  }

  /** `options.raw` overrides fields of the payload. */
  function say(from: Account, room: Room, text: string, options: SayOptions & { raw?: object } = {}) {
    world.accounts.set(from.id, from);
    const channel = world.open(room);
    const content = text.replace(/@bot\b/g, `<@${bot.id}>`);
    const attachments = options.files?.map(attach) ?? [];
    const flags = options.files?.some(({ kind }) => kind === 'voice') ? 1 << 13 : 0;
    const reply = options.quote && {
      type: 19,
      message_reference: { type: 0, message_id: options.quote, channel_id: channel.id },
      referenced_message: channel.posts.get(options.quote)?.payload ?? null,
    };
    const fields = options.forwarded
      ? {
          message_reference: { type: 1, message_id: world.snowflake(), channel_id: channel.id },
          message_snapshots: [{ message: { type: 0, content, attachments, flags, mentions: [] } }],
        }
      : { attachments, flags, ...reply };
    return publish(channel, userOf(from), options.forwarded ? '' : content, { ...fields, ...options.raw }).payload.id;
  }

  function interact(from: Account, room: Room, fields: object) {
    world.accounts.set(from.id, from);
    const channel = world.open(room);
    const id = world.snowflake();
    const user = userOf(from);
    const outcome = interactions.begin(`token-${id}`);
    gateway.dispatch('INTERACTION_CREATE', {
      id,
      token: `token-${id}`,
      application_id: bot.id,
      channel: world.channelPayload(channel),
      ...(channel.guild ? { guild_id: channel.guild.id, member: { user, roles: [], permissions: '0' } } : { user }),
      locale: 'en-US',
      app_permissions: '0',
      entitlements: [],
      authorizing_integration_owners: {},
      ...fields,
    });
    return outcome;
  }

  /** Only what the bot has registered can be typed. */
  function commandData(path: string, values: Record<string, string>, focused?: string) {
    const [name, subname] = path.split(' ');
    const command = commands.find((each) => each.name === name);
    const leaf = subname ? command?.options?.find((each) => each.name === subname) : command;
    if (!leaf || leaf.options?.[0]?.type === 1) throw new Error(`/${path} is not a command that can be run`);
    const options = Object.entries(values).map(([key, value]) => {
      const option = leaf.options?.find((each) => each.name === key);
      if (!option || (key === focused && !option.autocomplete)) throw new Error(`/${path} has no such option: ${key}`);
      return { type: 3, name: key, value, focused: key === focused || undefined };
    });
    const mentioned = [...world.accounts.values()].filter(({ id }) =>
      Object.values(values).join().includes(`<@${id}>`),
    );
    const resolved = { users: Object.fromEntries(mentioned.map((account) => [account.id, userOf(account)])) };
    return { id: '1', type: 1, name, resolved, options: subname ? [{ type: 1, name: subname, options }] : options };
  }

  const standIn = {
    platform: 'discord',
    adapterConfig: { discord: { token, apiRoot: `http://${host}/api` } },
    hasButtons: true,
    reactions,
    violations,
    connected: gateway.connected,
    say,
    async press(from, room, messageId, data) {
      const message = world.open(room).posts.get(messageId)?.payload ?? { id: messageId };
      const outcome = interact(from, room, { type: 3, message, data: { component_type: 2, custom_id: data } });
      await outcome.settled;
      return displayed(outcome.texts.at(-1) ?? '', String);
    },
    addBot(by, room) {
      const guild = world.guilds.get(world.serverOf.get(room.id) ?? room.id);
      world.open(room, by);
      if (!guild) return;
      gateway.dispatch('GUILD_DELETE', { id: guild.id });
      gateway.dispatch('GUILD_CREATE', world.guildPayload(Object.assign(guild, { addedBy: by, joinedAt: new Date() })));
    },
    blockDms: ({ id }, block = true) => void (block ? blocked.add(id) : blocked.delete(id)),
    /** Each also has its `content`, as sent. */
    seen: (room) => [...(world.find(room)?.posts.values() ?? [])].flatMap(({ seen }) => (seen ? [{ ...seen }] : [])),
    onChange(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    async close() {
      gateway.disconnect();
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  } satisfies PlatformStandIn;

  return {
    ...standIn,
    knobs,
    attach,
    gateway,
    fail: api.fail,
    calls: api.calls,
    commands: () => commands,
    /** Call it before the room's first use. Otherwise each channel is in a server of its own, with the same id. */
    placeInServer: (room: Room, serverId: string) => void world.serverOf.set(room.id, serverId),
    /** A room's messages by id, for a test to change while the bot is away. */
    postsIn: (room: Room) => world.open(room).posts,
    archive: (room: Room) => void Object.assign(world.open(room), { archived: true }),
    slash: (from: Account, room: Room, path: string, values: Record<string, string> = {}, locale = 'en-US') =>
      interact(from, room, { type: 2, locale, data: commandData(path, values) }),
    async complete(from: Account, room: Room, path: string, option: string, typed: string) {
      const outcome = interact(from, room, { type: 4, data: commandData(path, { [option]: typed }, option) });
      await outcome.settled;
      return outcome.choices;
    },
  };
}
