// Slack. The plugin opens the socket. Its encoder drops files, code blocks and buttons, so messages are built here.
import type { WebSocket } from 'ws';
import { UserError } from '../../util/errors.ts';
import { uploadDeadlineMs } from '../files.ts';
import { escapeText } from '../markdown/html.ts';
import { hasStyle, type Run, runsOf } from '../markdown/styled.ts';
import { explainStatus, plainSessions, stream } from './common.ts';
import type { Dialect, Setup, Words } from './dialect.ts';
import type { LoadedPlugin } from './plugins.ts';
import { authorization, callSlack, channelOf } from './slack-api.ts';
import { slackEvents } from './slack-events.ts';

const longestLabel = 75;

function inlineOf(run: Run): object {
  const styles = (['bold', 'italic', 'strike', 'code'] as const).filter((type) => hasStyle(run, type));
  const style = styles.length > 0 ? Object.fromEntries(styles.map((type) => [type, true])) : undefined;
  const link = run.spans.find((span) => span.type === 'link');
  return { type: link ? 'link' : 'text', url: link?.url, text: run.text, style };
}

/** Rich text needs no escapes, so nothing in the text can become markup or a mention. */
function contentOf(words: Words): object {
  const { text, ping, buttons = [] } = words;
  const mention = [
    { type: 'user', user_id: ping },
    { type: 'text', text: ' ' },
  ];
  const parts: { type: string; elements: object[] }[] = ping ? [{ type: 'rich_text_section', elements: mention }] : [];
  for (const run of runsOf(words)) {
    const type = `rich_text_${hasStyle(run, 'block') ? 'preformatted' : hasStyle(run, 'quote') ? 'quote' : 'section'}`;
    if (parts.at(-1)?.type !== type) parts.push({ type, elements: [] });
    parts.at(-1)?.elements.push(inlineOf(run));
  }
  const elements = buttons.map(({ label, data }, index) => ({
    type: 'button',
    action_id: `button-${index}`,
    text: { type: 'plain_text', text: [...label].slice(0, longestLabel).join('') },
    value: data,
  }));
  return {
    // Notifications show this.
    text: `${ping ? `<@${ping}> ` : ''}${escapeText(text)}`,
    blocks: [{ type: 'rich_text', elements: parts }, ...(buttons.length > 0 ? [{ type: 'actions', elements }] : [])],
  };
}

const requests: Pick<Dialect, 'membership' | 'say' | 'edit' | 'upload' | 'download'> = {
  async membership(bot, { chat: channel }, account) {
    type Page = { members: string[]; response_metadata?: { next_cursor?: string } };
    let cursor: string | undefined;
    do {
      const page = await callSlack<Page>(bot, 'conversations.members', { channel, cursor, limit: 1000 });
      if (page.members.includes(account)) return { isMember: true };
      cursor = page.response_metadata?.next_cursor;
    } while (cursor);
    return { isMember: false };
  },
  async say(bot, address, words) {
    const to = { channel: await channelOf(bot, address), thread_ts: address.thread };
    const message = { ...to, ...contentOf(words), unfurl_links: false, unfurl_media: false };
    return (await callSlack<{ ts: string }>(bot, 'chat.postMessage', message)).ts;
  },
  async edit(bot, address, ts, words) {
    await callSlack(bot, 'chat.update', { channel: await channelOf(bot, address), ts, ...contentOf(words) });
  },
  async upload(bot, address, { name, data }) {
    const to = { channel_id: await channelOf(bot, address), thread_ts: address.thread };
    type Slot = { upload_url: string; file_id: string };
    const slot = await callSlack<Slot>(bot, 'files.getUploadURLExternal', { filename: name, length: data.length });
    await bot.ctx.http.post(slot.upload_url, data, { timeout: uploadDeadlineMs });
    await callSlack(bot, 'files.completeUploadExternal', { ...to, files: [{ id: slot.file_id, title: name }] });
    return undefined;
  },
  async download(bot, { src = '' }, signal) {
    // A file that is only linked from another service has that service's address, which must not get the token.
    const { origin = '' } = URL.parse(src) ?? {};
    const isSlacks =
      /^https:\/\/[\w.-]+\.slack(-gov)?\.com$/.test(origin) || origin === new URL(bot.config.endpoint).origin;
    if (!isSlacks) throw new Error('The file is not stored on Slack.');
    return stream(bot.ctx.http, src, { signal, headers: authorization(bot) });
  },
};

export function setUpSlack({ name, options }: LoadedPlugin): Setup {
  if (options.protocol === 'http') {
    throw new UserError(
      `Errand reaches Slack through Socket Mode only. Turn that on, remove adapters.koishi.plugins.${name}.protocol.`,
    );
  }
  const { serve, replay } = slackEvents();
  const dialect: Dialect = {
    ...plainSessions,
    ...requests,
    replay,
    // Slack opens only about 50 DMs a minute, and replies need that too.
    mostEager: 20,
    hasStyles: true,
    readsEvents: true,
    explain: explainStatus,
    advice: `Check that Socket Mode is on, and that adapters.koishi.plugins.${name} has the app-level token (xapp-) as token and the bot token (xoxb-) as botToken.`,
    onConnect(bot, connection) {
      Object.assign(bot.adapter, {
        // The plugin's own version does not notice a refused token.
        async prepare() {
          bot.user = { id: (await callSlack<{ user_id: string }>(bot, 'auth.test', {})).user_id };
          const asApp = { authorization: `Bearer ${bot.config.token}` };
          return bot.ctx.http.ws((await callSlack<{ url: string }>(bot, 'apps.connections.open', {}, asApp)).url);
        },
        accept: (socket: WebSocket) => serve(socket, bot, connection),
      });
    },
  };
  return { platform: 'slack', options: { protocol: 'ws', ...options, retryTimes: 0 }, dialect };
}
