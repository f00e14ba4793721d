// Lark and Feishu. The plugin connects, decrypts and keeps the token fresh. Its encoder would send text as Markdown, in
// which a model could mention everyone, and it cannot open a DM, so messages are built here.
import { addAbortListener } from 'node:events';
import type { Session } from 'koishi';
import type { Address } from '../../chat.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { isSecret } from '../../util/secrets.ts';
import type { DeliveryFailure } from '../adapter.ts';
import { flatten, hasStyle, runsOf } from '../markdown/styled.ts';
import { explainStatus, type HttpError, plainSessions, stream } from './common.ts';
import { type Bot, type Connection, type Dialect, httpOf, type Refusal, type Setup, type Words } from './dialect.ts';
import { type ButtonValue, fetchMessage, type LarkEvent, larkEvents, plainCard } from './lark-events.ts';
import type { LoadedPlugin } from './plugins.ts';

const styleNames = { bold: 'bold', italic: 'italic', strike: 'lineThrough' } as const;
/** Lark answers most failures with status 400, so only its own code tells them apart. */
const codes: [DeliveryFailure['kind'], number[]][] = [
  // Rate limits, a message that is still being sent, and a token that is missing or has expired.
  ['retry', [230020, 230049, 11232, 11233, 99991400, 99991661, 99991663]],
  // The bot is not in the group, not open to that person, muted or blocked, or the group is gone.
  ['unreachable', [230002, 230013, 230035, 230053, 232009]],
];

function postOf(words: Words): object {
  const lines: object[][] = [
    words.ping
      ? [
          { tag: 'at', user_id: words.ping },
          { tag: 'text', text: ' ' },
        ]
      : [],
  ];
  for (const run of runsOf(words)) {
    if (hasStyle(run, 'block')) {
      lines.push([{ tag: 'code_block', text: run.text }], []);
      continue;
    }
    const style = (['bold', 'italic', 'strike'] as const).flatMap((type) =>
      hasStyle(run, type) ? styleNames[type] : [],
    );
    const href = run.spans.find((span) => span.type === 'link')?.url;
    for (const [index, text] of run.text.split('\n').entries()) {
      if (index > 0) lines.push([]);
      if (hasStyle(run, 'quote') && lines.at(-1)?.length === 0) lines.at(-1)?.push({ tag: 'text', text: '> ' });
      if (text) lines.at(-1)?.push({ tag: href ? 'a' : 'text', text, href, style });
    }
  }
  return { zh_cn: { content: lines.map((line) => (line.length > 0 ? line : [{ tag: 'text', text: '' }])) } };
}

function cardOf({ type, thread }: Address, words: Words): object {
  const { ping, buttons = [] } = words;
  const actions = buttons.map(({ label, data }) => ({
    tag: 'button',
    text: { tag: 'plain_text', content: label },
    value: { data, isDirect: type === 'dm', thread } satisfies ButtonValue,
  }));
  const mention = ping && /^[\w-]+$/.test(ping) ? [{ tag: 'markdown', content: `<at id=${ping}></at>` }] : [];
  return plainCard(flatten(words), ...mention, ...(actions.length > 0 ? [{ tag: 'action', actions }] : []));
}

interface Outgoing {
  msg_type: string;
  content: object;
  /** Lark posts a message once, however often it gets this. */
  uuid: string;
}

async function post(bot: Bot, { type, chat, thread }: Address, message: Outgoing, quote?: string): Promise<string> {
  const body = { ...message, content: JSON.stringify(message.content) };
  const parent = quote ?? thread;
  const sent = await (parent
    ? bot.internal.im.message.reply(parent, { ...body, reply_in_thread: Boolean(thread) })
    : bot.internal.im.message.create(
        { ...body, receive_id: chat },
        { receive_id_type: type === 'dm' ? 'open_id' : 'chat_id' },
      ));
  return sent.message_id;
}

function explain(error: unknown): Refusal {
  const { reason, failure } = explainStatus(error);
  const { response } = error as HttpError<{ code?: number; msg?: string }>;
  const { code, msg } = response?.data ?? {};
  if (!code) return { reason, failure: failure.kind === 'unconfirmed' ? { kind: 'retry' } : failure };
  const mayPass = Number(response?.status) >= 429;
  const kind = codes.find(([, known]) => known.includes(code))?.[0] ?? (mayPass ? 'retry' : 'rejected');
  return { reason: `Lark refused it with code ${code}: ${msg}`, failure: { kind } as DeliveryFailure };
}

const requests: Pick<Dialect, 'membership' | 'say' | 'edit' | 'upload' | 'download'> = {
  async membership(bot, { chat }, account) {
    for await (const { member_id } of bot.internal.im.chat.members.get(chat, { member_id_type: 'open_id' }))
      if (member_id === account) return { isMember: true };
    return { isMember: false };
  },
  say(bot, address, words, uuid) {
    const message = words.buttons?.length
      ? { msg_type: 'interactive', content: cardOf(address, words) }
      : { msg_type: 'post', content: postOf(words) };
    return post(bot, address, { ...message, uuid }, words.quote);
  },
  async edit(bot, address, id, words) {
    const { message } = bot.internal.im;
    await ((await fetchMessage(bot, id)).msg_type === 'interactive'
      ? message.patch(id, { content: JSON.stringify(cardOf(address, words)) })
      : message.update(id, { msg_type: 'post', content: JSON.stringify(postOf(words)) }));
  },
  async upload(bot, address, { name, data, kind, mediaType }, uuid) {
    const file = new File([new Uint8Array(data)], name);
    if (kind === 'image') {
      const { image_key } = await bot.internal.im.image.create({ image_type: 'message', image: file });
      return post(bot, address, { msg_type: 'image', content: { image_key }, uuid });
    }
    const isVoice = kind === 'voice' && mediaType === 'audio/ogg';
    const form = { file_type: isVoice ? 'opus' : 'stream', file_name: name, file };
    const { file_key } = await bot.internal.im.file.create(form);
    return post(bot, address, { msg_type: isVoice ? 'audio' : 'file', content: { file_key }, uuid });
  },
  download: (bot, { src = '' }, signal) => stream(httpOf(bot), src.replace(/^internal:[^/]+\/[^/]+/, ''), { signal }),
};

type LarkBot = Bot & { initialize(): Promise<void>; _refresher?: NodeJS.Timeout };

/** The plugin reports that it is online even if it got no token, lets a failed log-in go unhandled, and never stops its timer. */
function guardLogIn(bot: LarkBot, { signal, fail }: Connection): void {
  const { initialize, online } = bot;
  const stopRefreshing = (): void => clearTimeout(bot._refresher);
  addAbortListener(signal, stopRefreshing);
  bot.online = () => (signal.aborted ? stopRefreshing() : void (bot.selfId && online.call(bot)));
  bot.initialize = () => initialize.call(bot).catch((error) => fail(explain(error).reason));
}

export function setUpLark({ name, options }: LoadedPlugin): Setup {
  const isWebhook = (options.protocol ?? (options.verificationToken ? 'http' : 'ws')) === 'http';
  const token = String(options.verificationToken ?? '');
  if (isWebhook && !token) {
    throw new UserError(
      `adapters.koishi.plugins.${name}.verificationToken is missing, without which any program could speak as anyone. Add it, or use protocol ws.`,
    );
  }
  const { readEvent, replay } = larkEvents();
  const receive = (bot: Bot, connection: Connection, body: LarkEvent): void =>
    void connection.online
      .then(() => readEvent(bot, connection, body))
      .catch((error) => connection.log.warn(`A Lark event failed: ${messageOf(error)}`));

  const dialect: Dialect = {
    ...plainSessions,
    ...requests,
    replay,
    hasStyles: true,
    readsEvents: true,
    explain,
    advice: `Check appId, appSecret and platform (feishu or lark) under adapters.koishi.plugins.${name}, and the network.`,
    onCreate(bot, connection) {
      guardLogIn(bot as LarkBot, connection);
      Object.assign(bot, {
        // The plugin would lose a message whose quote it cannot fetch.
        getMessage: async () => undefined,
        dispatch: ({ event }: Session) => event._data && receive(bot, connection, event._data),
      });
    },
    onConnect(bot, connection) {
      // The plugin checks a token or a signature only if the request brings one.
      const dispatchSession = (body: LarkEvent): void => {
        if (!isSecret(String(body.header?.token), token))
          connection.log.warn(`A Lark event was ignored because it lacks the verificationToken of ${name}.`);
        else receive(bot, connection, body);
      };
      if (isWebhook) Object.assign(bot.adapter, { dispatchSession });
    },
  };
  // The plugin's webhook fails without a key, even if no event is encrypted.
  const link = isWebhook
    ? { protocol: 'http', encryptKey: options.encryptKey || randomId() }
    : { protocol: 'ws', retryTimes: 0 };
  return { platform: 'lark', options: { ...options, ...link }, dialect, needsServer: isWebhook };
}
