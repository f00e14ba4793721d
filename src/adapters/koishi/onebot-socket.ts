// Carries the OneBot plugin's requests and events over one socket. The plugin's own code for this lets a malformed
// event end the process, leaves requests waiting on a closed socket, and keeps a timer alive for every request.
import type { Session } from 'koishi';
import type { WebSocket } from 'ws';
import { KeyedMutex } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import type { Log } from '../../util/log.ts';
import { DeliveryError } from '../adapter.ts';
import { uploadDeadlineMs } from '../files.ts';
import type { Bot } from './dialect.ts';
import type { LoadedPlugin } from './plugins.ts';
import type { PartialSession } from './translate.ts';

type Exports = { OneBot: { adaptSession(bot: Bot, event: object): Promise<Session | undefined> } };

interface Options {
  plugin: LoadedPlugin;
  responseTimeout: number;
  log: Log;
  /** Gets each event directly. Koishi's own dispatch would spend a millisecond looking for Koishi commands. */
  onSession(session: Session): void;
  /** Gets what is known of an event that could not be read. */
  onFault(session: PartialSession, error: unknown): void;
}

interface Response {
  retcode?: number;
  message?: string;
  msg?: string;
  wording?: string;
}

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
  return { platform: 'onebot', isDirect: !guildId, ...ids, content: field('raw_message') };
}

export function attach(socket: WebSocket, bot: Bot, options: Options): void {
  const { plugin, responseTimeout, log, onSession } = options;
  const { adaptSession } = (plugin.exports as Exports).OneBot;
  const waiting = new Map<number, { resolve(response: Response): void; fail(): void; isUpload: boolean }>();
  /** A quoted message is fetched first, and the chat's next event must not overtake that. */
  const chats = new KeyedMutex();
  let requests = 0;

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
    if (frame.self_tiny_id) return;
    // The standard promises none of the sender's fields, and the plugin counts on this one.
    frame.sender = { user_id: frame.user_id, ...frame.sender };
    await chats.run(`${frame.group_id ?? frame.user_id}`, async () => {
      try {
        const session = await adaptSession(bot, frame);
        if (!session) return;
        session.event._data = frame;
        onSession(session);
      } catch (error) {
        options.onFault(partialSessionOf(bot, frame), error);
        throw error;
      }
    });
  }

  socket.on('message', (frame) => {
    receive(String(frame)).catch((error) => log.warn(`A malformed OneBot event was ignored: ${messageOf(error)}`));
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
}
