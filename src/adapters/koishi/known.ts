// The plugins that Errand knows more about than Koishi's common interface tells.
import { UserError } from '../../util/errors.ts';
import { DeliveryError } from '../adapter.ts';
import { createCommonDialect } from './common.ts';
import type { Bot, Dialect, Setup } from './dialect.ts';
import { setUpLark } from './lark.ts';
import { setUpMatrix } from './matrix.ts';
import { setUpOneBot } from './onebot.ts';
import type { LoadedPlugin } from './plugins.ts';
import { setUpSlack } from './slack.ts';

/** Its bots are the logins of a Satori server, so they exist only once it has connected. */
function setUpSatori({ name, options: { platform, selfId, ...options } }: LoadedPlugin): Setup {
  const isWanted = (bot: Bot): boolean =>
    (!platform || bot.platform === platform) && (!selfId || bot.selfId === String(selfId));
  const choose = (bots: Bot[]): Bot | undefined => {
    const [first, ...others] = bots.filter(isWanted);
    if (others.length === 0) return first;
    throw new UserError(
      `The Satori server has several logins (${bots.map(({ sid }) => sid).join(', ')}). Choose one with platform and selfId under adapters.koishi.plugins.${name}.`,
    );
  };
  const dialect = { ...createCommonDialect({ hasButtons: true }), choose };
  return { platform: 'satori', options: { retryInterval: 1000, ...options }, dialect };
}

/** QQ reads mentions and commands in plain text, and has no escape for them, so an unseen character breaks each. */
const withoutQqMarks = (text: string): string =>
  text.replace(/<(?=[@#]|qqbot-|emoji:|faceType=)|@(?=everyone)/gi, '$&\u2060');

/** QQ's official API for bots. Its plugin would drop a file without a word. */
function setUpOfficialQq({ options }: LoadedPlugin): Setup {
  const upload = () => Promise.reject(new DeliveryError("QQ's official API takes no files.", { kind: 'rejected' }));
  const common = createCommonDialect();
  const say: Dialect['say'] = (bot, address, words, nonce) =>
    common.say(bot, address, { ...words, text: withoutQqMarks(words.text) }, nonce);
  const dialect = { ...common, hasStyles: false, edit: undefined, say, upload };
  return { platform: 'qq', options, dialect, needsServer: options.protocol === 'webhook' };
}

/** By a name that the plugin exports, since its key in the config may be any name or path. */
const setUps: Record<string, (plugin: LoadedPlugin) => Setup> = {
  OneBotBot: setUpOneBot,
  SlackBot: setUpSlack,
  LarkBot: setUpLark,
  MatrixBot: setUpMatrix,
  SatoriBot: setUpSatori,
  QQBot: setUpOfficialQq,
};

export function setUpKnown(plugin: LoadedPlugin): Setup | undefined {
  return Object.entries(setUps).find(([exported]) => exported in plugin.exports)?.[1](plugin);
}
