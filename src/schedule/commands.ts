import type { Core } from '../core.ts';
import type { Command } from '../feature.ts';
import { listedWords } from '../gateway/commands/picking.ts';
import { commandTexts } from '../gateway/commands/texts.ts';
import { durationMs, durationPattern } from '../util/duration.ts';
import { UserError } from '../util/errors.ts';
import { firstWord } from '../util/strings.ts';
import { lines } from '../util/text.ts';
import { loopsOf, needToLoop, startLoop } from './loop.ts';
import { deleteSchedules, isOwn, listSchedules } from './operations.ts';
import { scheduleTexts as texts } from './texts.ts';

const cronUsage = '[delete ID… | mine | all]';
const deleting = /^(delete|del|remove|rm|cancel|stop|删除|取消|停止)$/i;
const leadingInterval = new RegExp(
  `^(?:every\\s+|每隔?\\s*)?${durationPattern}(?:[\\s,:，：]+|$|(?<=\\p{sc=Han}))`,
  'iu',
);

export function cronCommand(core: Core): Command {
  return {
    name: 'cron',
    usage: cronUsage,
    help: texts.cronHelp,
    risk: 'safe',
    complete: () => ['delete'],
    async run(args, incoming) {
      const [verb, rest] = firstWord(args);
      const which = listedWords(rest);
      if (deleting.test(verb) && which.length > 0) return deleteSchedules(core, incoming, which);
      if (!/^(list|ls|show|列表)?$/i.test(args))
        throw new UserError(lines(commandTexts.usage(`/cron ${cronUsage}`), texts.howToCreate));
      const rows = (await listSchedules(core, incoming)).map(texts.line);
      return { reply: rows.length > 0 ? lines(...rows, '', texts.howToDelete) : lines(texts.none, texts.howToCreate) };
    },
  };
}

export function loopCommand(core: Core): Command {
  return {
    name: 'loop',
    usage: '[interval] PROMPT',
    help: texts.loopHelp,
    risk: 'safe',
    isOfUse: ({ rank }) => core.authority.allows(rank, needToLoop),
    async run(args, incoming) {
      if (deleting.test(args)) {
        const own = (await loopsOf(core, incoming.chat.id)).filter((loop) => isOwn(loop, incoming.person));
        const ids = own.map(({ id }) => id);
        return ids.length > 0 ? deleteSchedules(core, incoming, ids) : { reply: texts.noLoops };
      }
      const [interval = ''] = leadingInterval.exec(args) ?? [];
      const prompt = args.slice(interval.length).trim();
      if (!prompt) throw new UserError(texts.loopUsage);
      return startLoop(core, incoming, prompt, interval ? durationMs(interval) : undefined);
    },
  };
}
