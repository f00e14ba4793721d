import type { Api } from 'grammy';
import type { BotCommand, UserFromGetMe } from 'grammy/types';
import type { TelegramConfig } from '../../config/config.ts';
import { pause } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { type Language, languages } from '../../util/text.ts';
import { hourMs } from '../../util/time.ts';
import type { Adapter, AdapterHost, MenuCommand } from '../adapter.ts';
import { uploadDeadlineMs } from '../files.ts';
import { shortenByGraphemes } from '../markdown/split.ts';
import { keepConnected } from '../reconnect.ts';
import { createDownload, type Download } from './attachments.ts';
import { privacyAdvice } from './check.ts';
import { apiRootOf, apiSignal, connectionFailureOf, createApi, describe } from './client.ts';
import { isPresent, toInbound } from './inbound.ts';
import { type Chunk, createOutbound } from './outbound.ts';
import { createPoller, type PollTiming, type UpdateGroup } from './poll.ts';

export interface TelegramTiming extends PollTiming {
  /** When a call or a poll counts as hung. Longer than `pollSeconds`. */
  deadlineSeconds: number;
  /** The menu waits, so that it does not compete with the messages that came while Errand was down. */
  menuDelayMs: number;
  /** A group allows about 20 edits a minute, and a preview that used them up would hold back the reply. */
  groupPreviewMs: number;
}

const defaultTiming: TelegramTiming = {
  pollSeconds: 25,
  deadlineSeconds: 40,
  albumQuietMs: 800,
  keepOffsetMs: hourMs,
  menuDelayMs: 1000,
  groupPreviewMs: 3000,
};
const pressAnswerLimit = 200;
const maxCommands = 100;
const descriptionLimit = 256;

export function createTelegramAdapter(config: TelegramConfig, timing = defaultTiming): Adapter<Chunk> {
  const api = createApi(config, timing.deadlineSeconds);
  const download = createDownload(api, apiRootOf(config));
  return {
    platform: 'telegram',
    ...createOutbound(api, createApi(config, uploadDeadlineMs / 1000), timing.groupPreviewMs),
    run: (host, signal) => listen({ api, host, signal, download }, timing),
    membership: async ({ chat }, account) => ({ isMember: isPresent(await api.getChatMember(chat, Number(account))) }),
    download: (fileId, signal) => download(String(fileId), signal),
  };
}

interface RunContext {
  api: Api;
  host: AdapterHost;
  signal: AbortSignal;
  download: Download;
}

async function listen(context: RunContext, timing: TelegramTiming): Promise<void> {
  const { api, host, signal } = context;
  const poll = createPoller(api, timing, signal);
  let menu: Promise<void> | undefined;
  await keepConnected(host, signal, {
    explain: connectionFailureOf,
    async connect(up) {
      const bot = await api.getMe(apiSignal(signal));
      menu ??= publishMenu(context, timing.menuDelayMs);
      await poll({ up: () => up(privacyAdvice(bot)?.en, bot.username), store: (group) => store(context, bot, group) });
    },
  });
  await menu;
}

async function store({ api, host, download }: RunContext, bot: UserFromGetMe, group: UpdateGroup): Promise<void> {
  const event = toInbound(group, bot, download);
  if (!event) return;
  const answer = await host.emit(event).catch((error) => {
    throw new Error(`Messages are left waiting at Telegram, because one could not be stored: ${messageOf(error)}`);
  });
  const press = group[0].callback_query;
  if (!press) return;
  // The press is stored, so the next poll need not wait for this answer. Telegram may refuse one that comes late.
  api
    .answerCallbackQuery(press.id, { text: answer && shortenByGraphemes(answer, pressAnswerLimit) })
    .catch((error) => host.log.debug(`A button press went unanswered. ${describe(error)}.`));
}

/** Each person sees the menu in the language of their Telegram app, or else in English. */
async function publishMenu({ api, host, signal }: RunContext, delayMs: number): Promise<void> {
  await pause(delayMs, signal);
  try {
    for (const language of languages) {
      const audience = { language_code: language === 'en' ? undefined : language };
      await api.setMyCommands(menuIn(language, host.commands), audience, apiSignal(signal));
    }
  } catch (error) {
    if (!signal.aborted) host.log.warn(`The command menu stays as it was until the next start. ${describe(error)}.`);
  }
}

function menuIn(language: Language, commands: readonly MenuCommand[]): BotCommand[] {
  return commands
    .map(({ name, help }) => ({
      command: name.replaceAll('.', '_'),
      description: shortenByGraphemes(help[language] || name, descriptionLimit),
    }))
    .filter(({ command }) => /^[a-z0-9_]{1,32}$/.test(command))
    .slice(0, maxCommands);
}
