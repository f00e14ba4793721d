// How often one person may make Errand work. One process at a time holds a platform, so its memory sees them all.

import type { SettingValues } from '../../config/settings/settings.ts';
import type { Act, Handled } from '../../feature.ts';
import { RateWindow } from '../../util/rate.ts';
import { commandsPerMinute, turnsPerMinute } from './settings.ts';
import { usageTexts } from './texts.ts';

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
    return { reply: (kind === 'turn' ? usageTexts.tooFast : usageTexts.tooManyCommands)(limit) };
  }
}
