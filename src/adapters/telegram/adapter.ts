import type { Api } from 'grammy';
import type { UserFromGetMe } from 'grammy/types';
import type { TelegramConfig } from '../../config/config.ts';
import { pause } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { hourMs } from '../../util/time.ts';
import type { Adapter, AdapterHost } from '../adapter.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import { keepConnected } from '../reconnect.ts';
import { uploadDeadlineMs } from '../uploads.ts';
import { createDownload, type Download } from './attachments.ts';
import type { Parcel } from './batch.ts';
import { privacyAdvice } from './check.ts';
import { apiRootOf, apiSignal, createApi, describe, troubleOf } from './client.ts';
import { toInbound } from './inbound.ts';
import { registerMenu } from './menu.ts';
import { type Piece, toPieces } from './pieces.ts';
import { Poller, type PollTiming } from './poll.ts';
import { createPreview } from './preview.ts';
import { Sender } from './sender.ts';

export interface TelegramTiming extends PollTiming {
  /** When a call or a poll counts as hung. Longer than `pollSeconds`. */
  deadlineSeconds: number;
  /** The menu waits, so that it does not compete with the messages that came while Errand was down. */
  menuDelayMs: number;
  /** A group allows about 20 edits a minute, and a preview that used them up would hold back the reply. */
  groupPreviewMs: number;
}

const usualTiming: TelegramTiming = {
  pollSeconds: 25,
  deadlineSeconds: 40,
  albumQuietMs: 800,
  keepOffsetMs: hourMs,
  menuDelayMs: 1000,
  groupPreviewMs: 3000,
};
const pressAnswerLimit = 200;

export function createTelegramAdapter(config: TelegramConfig, timing = usualTiming): Adapter<Piece> {
  const api = createApi(config, timing.deadlineSeconds);
  const sender = new Sender(api, createApi(config, uploadDeadlineMs / 1000));
  const download = createDownload(api, apiRootOf(config));
  return {
    platform: 'telegram',
    run: (host, signal) => listen({ api, host, signal, download }, timing),
    download: (fileId, signal) => download(String(fileId), signal),
    split: toPieces,
    send: (address, piece) => sender.send(address, piece),
    edit: (address, messageId, piece) => sender.edit(address, messageId, piece),
    remove: (address, messageId) => sender.delete(address, messageId),
    typing: (address) => sender.typing(address),
    preview: (address) => createPreview(sender, address, timing.groupPreviewMs),
  };
}

interface Link {
  api: Api;
  host: AdapterHost;
  signal: AbortSignal;
  download: Download;
}

async function listen(link: Link, timing: TelegramTiming): Promise<void> {
  const { api, host, signal } = link;
  const poller = new Poller(api, timing);
  let menu: Promise<void> | undefined;
  await keepConnected(host, signal, {
    explain: troubleOf,
    async hold(up) {
      const bot = await api.getMe(apiSignal(signal));
      menu ??= publishMenu(link, timing.menuDelayMs);
      await poller.run({ up: () => up(privacyAdvice(bot)?.en), store: (parcel) => store(link, bot, parcel) }, signal);
    },
  });
  await menu;
}

async function store({ api, host, download }: Link, bot: UserFromGetMe, parcel: Parcel): Promise<void> {
  const event = toInbound(parcel, bot, download);
  if (!event) return;
  const answer = await host.emit(event).catch((error) => {
    throw new Error(`Messages are left waiting at Telegram, because one could not be stored: ${messageOf(error)}`);
  });
  const press = parcel[0].callback_query;
  if (!press) return;
  // The press has counted by now, so the next poll need not wait for this, and a late answer may be refused.
  api
    .answerCallbackQuery(press.id, { text: answer && shortenByGraphemes(answer, pressAnswerLimit) })
    .catch((error) => host.log.debug(`A button press went unanswered. ${describe(error)}.`));
}

async function publishMenu({ api, host, signal }: Link, delayMs: number): Promise<void> {
  await pause(delayMs, signal);
  await registerMenu(api, host.commands, signal).catch((error) => {
    if (!signal.aborted) host.log.warn(`The command menu stays as it was until the next start. ${describe(error)}.`);
  });
}
