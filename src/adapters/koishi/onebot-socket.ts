// Carries the OneBot plugin's requests and events over one socket. The plugin's own code for this lets a malformed
// event end the process, leaves requests waiting on a closed socket, and keeps a timer alive for every request.
import type { Session } from 'koishi';
import type { LRUCache } from 'lru-cache';
import type { WebSocket } from 'ws';
import { messageOf } from '../../util/errors.ts';
import { DeliveryError } from '../adapter.ts';
import { uploadDeadlineMs } from '../files.ts';
import type { Bot, Connection, Hear, PartialSession } from './dialect.ts';
import { openForwards } from './onebot-forwards.ts';
import type { LoadedPlugin } from './plugins.ts';

type Exports = { OneBot: { adaptSession(bot: Bot, event: object): Promise<Session | undefined> } };

interface Options {
  plugin: LoadedPlugin;
  responseTimeout: number;
  connection: Connection;
  /** The group of each recent message, by its id. */
  groups: LRUCache<string, number>;
}

interface Placed {
  message_id?: number;
  message_type?: string;
  group_id?: number;
}

interface Response {
  retcode?: number;
  message?: string;
  msg?: string;
  wording?: string;
  data?: Placed | null;
}

const unknownGroup = -1;
const acceptedForLater = 1;
/** NapCat's code for any failure of QQ's own client, whose timeouts often follow a send that worked. */
const clientFailed = 1200;

function isUnconfirmed({ retcode, message, msg, wording }: Response): boolean {
  if (retcode === 0) return false;
  const words = [message, msg, wording].join('');
  return retcode === acceptedForLater || /timed? ?out|超时/i.test(words) || (retcode === clientFailed && !words);
}

function partialSessionOf({ selfId }: Bot, frame: Record<string, unknown>): PartialSession {
  const field = (name: string): string | undefined => frame[name]?.toString();
  const guildId = field('group_id');
  const ids = { selfId, guildId, userId: field('user_id'), messageId: field('message_id') };
  return { isDirect: !guildId, ...ids, content: field('raw_message') };
}

/** Koishi builds each session through its proxies, which costs more than reading the event. These copy a blank one. */
function withCheapSessions(bot: Bot): Bot {
  const blank = bot.session();
  const { selfId, platform } = bot;
  const session = (): Session =>
    Object.assign(Object.create(blank), { event: { selfId, platform, timestamp: Date.now() } });
  return Object.assign(Object.create(bot), { session });
}

export type HearEvent = (event: Placed & Record<string, unknown>, hear: Hear) => Promise<void>;

/** Gives the function that reads the socket's events, for those that come from a history. */
export function attach(socket: WebSocket, bot: Bot, options: Options): HearEvent {
  const { plugin, responseTimeout, connection, groups } = options;
  const { adaptSession } = (plugin.exports as Exports).OneBot;
  const waiting = new Map<number, { resolve(response: Response): void; fail(): void; isUpload: boolean }>();
  const reader = withCheapSessions(bot);
  let requests = 0;

  /** Lagrange's `get_msg` does not say which group a message is from, so that is remembered when it passes. */
  function place(action: string, params: Placed, { data }: Response): void {
    if (action === 'send_group_msg' && data) groups.set(String(data.message_id), params.group_id);
    if (action === 'get_msg' && data?.message_type === 'group')
      data.group_id ||= groups.get(String(params.message_id)) ?? unknownGroup;
  }

  function request(action: string, params: object): Promise<object> {
    const echo = ++requests;
    const isUpload = action.startsWith('upload_');
    const expire = (): void => {
      // A request may be queued behind an upload, and giving up the probe's would cut the connection.
      if (!isUpload && [...waiting.values()].some((other) => other.isUpload)) timer.refresh();
      else waiting.get(echo)?.fail();
    };
    const timer = setTimeout(expire, isUpload ? Math.max(responseTimeout, uploadDeadlineMs) : responseTimeout);
    return new Promise<Response>((resolve, reject) => {
      // What is queued on an open socket goes out in the end, unless the socket closes first.
      let wentOut = false;
      const fail = (): void => {
        const kind = wentOut || socket.readyState === socket.OPEN ? 'unconfirmed' : 'retry';
        reject(new DeliveryError(`OneBot did not answer ${action}.`, { kind }));
      };
      waiting.set(echo, { resolve, fail, isUpload });
      socket.send(JSON.stringify({ action, params, echo }), (error) => {
        wentOut = !error;
      });
    })
      .then((response) => {
        place(action, params, response);
        if (!isUnconfirmed(response)) return response;
        const reason = `OneBot did not confirm ${action} (retcode ${response.retcode}).`;
        throw new DeliveryError(reason, { kind: 'unconfirmed' });
      })
      .finally(() => {
        clearTimeout(timer);
        waiting.delete(echo);
      });
  }

  async function receive(text: string): Promise<void> {
    const frame = JSON.parse(text);
    if (!('post_type' in frame)) return waiting.get(frame.echo)?.resolve(frame);
    // QQ's guilds are another platform, with other accounts.
    if (!frame.self_tiny_id) await hearEvent(frame, connection.hear);
  }

  const hearEvent: HearEvent = async (frame, hear) => {
    // The standard promises none of the sender's fields, and the plugin counts on this one.
    frame.sender = { user_id: frame.user_id, ...Object(frame.sender) };
    if (frame.post_type === 'message') groups.set(String(frame.message_id), frame.group_id);
    // Koishi's own dispatch is skipped, since it would spend a millisecond looking for Koishi commands.
    const read = async (): Promise<Session | undefined> => {
      const session = await adaptSession(reader, frame);
      if (!session) return undefined;
      session.event._data = frame;
      const { message } = session.event;
      await openForwards(bot, message?.elements);
      await openForwards(bot, message?.quote?.elements);
      return session;
    };
    await hear(partialSessionOf(bot, frame), read).catch(() => {});
  };

  socket.on('message', (frame) => {
    receive(String(frame)).catch((error) =>
      connection.log.warn(`A malformed OneBot event was ignored: ${messageOf(error)}`),
    );
  });
  socket.on('close', () => {
    bot.internal._request = undefined;
    for (const { fail } of waiting.values()) fail();
    bot.offline();
  });
  bot.internal._request = request;
  // The plugin's own start also waits for an action on QQ's guilds, which is not in the standard.
  bot.getLogin().then(
    () => bot.online(),
    (error) => bot.offline(error),
  );
  return hearEvent;
}
