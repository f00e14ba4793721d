// Limits how often one person may make Errand work. Counting in memory is enough, because only one process at a time
// receives a platform's events.

import type { Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Act, Handled } from '../../feature.ts';
import { RateWindow } from '../../util/rate.ts';
import type { Text } from '../../util/text.ts';

const texts = {
  tooFast: (limit: number): Text => ({
    en: `That is more than ${limit} messages in a minute, so I am skipping yours for a moment. Send it again in a minute.`,
    zh: `一分钟内超过了 ${limit} 条消息，我暂时不处理你的消息。请一分钟后重发。`,
  }),
  tooManyCommands: (limit: number): Text => ({
    en: `That is more than ${limit} commands and card answers in a minute, so I am skipping yours for a moment. Try again in a minute.`,
    zh: `一分钟内的命令和卡片回复超过了 ${limit} 条，我暂时不处理你的操作。请一分钟后重试。`,
  }),
};

export const turnsPerMinute: Setting<number> = {
  key: 'limits.turnsPerMinute',
  type: number({ min: 0, whole: true }),
  default: 20,
  appliesTo: 'chats',
  help: {
    en: 'Messages a minute that one non-owner may put to the model; 0 is no limit',
    zh: '每位非主人每分钟最多可发给模型的消息数；0 为不限',
  },
};

export const commandsPerMinute: Setting<number> = {
  key: 'limits.commandsPerMinute',
  type: number({ min: 0, whole: true }),
  default: 30,
  appliesTo: 'chats',
  help: {
    en: 'Commands, card answers and button presses a minute for one non-owner; 0 is no limit',
    zh: '每位非主人每分钟最多可发的命令、卡片回复和按钮点击数；0 为不限',
  },
};

/** A message that is only stored costs far less than one that the model answers. */
const overheardPerTurn = 10;

function limitOn(kind: Act['kind'], settings: SettingValues): number {
  if (kind === 'command') return settings.get(commandsPerMinute);
  return settings.get(turnsPerMinute) * (kind === 'overheard' ? overheardPerTurn : 1);
}

export class FloodGuard {
  readonly #windows = { turn: new RateWindow(), command: new RateWindow(), overheard: new RateWindow() };
  readonly #warnings = new RateWindow();

  /** Someone who goes on is told once a minute, so that the bot does not join the flood. */
  throttle({ kind, key, person, settings, now, sentAt }: Act): Pick<Handled, 'reply'> | undefined {
    const limit = limitOn(kind, settings);
    const isOverheard = kind === 'overheard';
    if (limit === 0 || this.#windows[kind].admits(person.id, key, limit, now, isOverheard ? sentAt : now))
      return undefined;
    if (isOverheard || !this.#warnings.admits(`${kind} ${person.id}`, key, 1, now)) return {};
    return { reply: (kind === 'turn' ? texts.tooFast : texts.tooManyCommands)(limit) };
  }
}
