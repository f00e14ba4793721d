import type { Core } from '../../core.ts';
import type { Asker, Command } from '../../feature.ts';
import { sum } from '../../util/lists.ts';
import { lines, type Text } from '../../util/text.ts';
import { dayMs } from '../../util/time.ts';
import { shareOf } from './budget.ts';
import { dayOf, type ModelUsage, shareSpent, usageByModel } from './ledger.ts';
import { tokensPerDay } from './settings.ts';
import { usageTexts as texts } from './texts.ts';

const recentDays = 30;

interface UsageReport {
  today: ModelUsage[];
  recent: ModelUsage[];
  spent: number;
  /** 0 is no limit. */
  cap: number;
  /** The asker's part of a group's day. */
  own?: { spent: number; cap: number };
}

async function usageOf(core: Core, { person, chat }: Asker): Promise<UsageReport> {
  const { store, clock, authority } = core;
  const settings = await core.settings.of(chat);
  const day = dayOf(clock.now(), settings);
  const cap = settings.get(tokensPerDay);
  const today = await usageByModel(store, chat.id, day);
  return {
    today,
    recent: await usageByModel(store, chat.id, dayOf(clock.now() - (recentDays - 1) * dayMs, settings)),
    spent: sum(today.map(({ input, output }) => input + output)),
    cap,
    own:
      chat.address.type === 'group'
        ? {
            spent: await shareSpent(store, chat.address, day, person.id),
            cap: authority.isOwner(person) ? 0 : shareOf(cap),
          }
        : undefined,
  };
}

function show({ today, recent, spent, cap, own }: UsageReport): Text {
  return lines(
    texts.today(spent, cap),
    ...today.map(texts.ofModel),
    own && texts.yours(own.spent, own.cap),
    recent.length > 0 && lines('', texts.lastDays(recentDays), ...recent.map(texts.ofModel)),
  );
}

export function usageCommand(core: Core): Command {
  return {
    name: 'usage',
    help: texts.help,
    risk: 'safe',
    run: async (_, incoming) => ({ reply: show(await usageOf(core, incoming)) }),
  };
}
