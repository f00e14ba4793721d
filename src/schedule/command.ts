import type { Core } from '../core.ts';
import type { Command, Handled, Incoming } from '../feature.ts';
import { commandTexts } from '../gateway/commands/texts.ts';
import { UserError } from '../util/errors.ts';
import { listedWords } from '../util/picking.ts';
import { firstWord } from '../util/strings.ts';
import { lines } from '../util/text.ts';
import { type Control, controlSchedule, controls, demandControl, type Edit, editSchedule } from './editing.ts';
import { renewAddress } from './hooks/tool.ts';
import { deleteSchedules, deleteVerb, listSchedules, noneHere } from './operations.ts';
import { scheduleTexts } from './texts.ts';

const usage = '[run|pause|resume|edit|url|delete ID]';

const texts = {
  howToCreate: {
    en: 'To set one, just ask me: "remind me at 18:00 to call Sam".',
    zh: '想添加的话直接告诉我，比如“18:00 提醒我给小王打电话”。',
  },
  howToManage: {
    en: 'To delete one: /cron delete ID. Also: run, pause, resume, edit.',
    zh: '删除：/cron delete ID。还可以用 run、pause、resume、edit。',
  },
  howToEdit: {
    en: 'Use it like this:\n/cron edit ID prompt NEW TEXT\n/cron edit ID when 0 9 * * 1-5 (or 18:30, or 10m, whichever kind it has)\n/cron edit ID until 2030-01-31 (or never)',
    zh: '用法：\n/cron edit ID prompt 新的内容\n/cron edit ID when 0 9 * * 1-5（或 18:30、10m，视它原来的类型而定）\n/cron edit ID until 2030-01-31（或 never）',
  },
};

const controlWords: Record<Control, RegExp> = {
  run: /^(run|运行)$/i,
  pause: /^(pause|暂停)$/i,
  resume: /^(resume|unpause|恢复|继续)$/i,
};
const fieldWords = {
  prompt: /^(prompt|text|内容):?$/i,
  when: /^(when|cron|at|every|时间):?$/i,
  until: /^(until|截止):?$/i,
};

function readEdit(typed: string): Edit {
  const [word, value] = firstWord(typed);
  const [field] = Object.entries(fieldWords).find(([, pattern]) => pattern.test(word)) ?? [];
  if (!field || !value) throw new UserError(texts.howToEdit);
  return { [field]: value };
}

async function list(core: Core, incoming: Incoming): Promise<Handled> {
  const rows = (await listSchedules(core, incoming)).map(scheduleTexts.line);
  return { reply: rows.length > 0 ? lines(...rows, '', texts.howToManage) : lines(noneHere, texts.howToCreate) };
}

export function cronCommand(core: Core): Command {
  return {
    name: 'cron',
    usage,
    help: { en: 'See and manage reminders, jobs, watches and hooks', zh: '查看和管理提醒、定时任务、监视和网络钩子' },
    risk: 'safe',
    complete: () => [...controls, 'edit', 'url', 'delete'],
    async run(args, incoming) {
      const [verb, rest] = firstWord(args);
      const [id, more] = firstWord(rest);
      const control = controls.find((each) => controlWords[each].test(verb));
      if (/^(list|ls|show|列表)?$/i.test(args)) return list(core, incoming);
      if (deleteVerb.test(verb) && listedWords(rest).length > 0)
        return deleteSchedules(core, incoming, listedWords(rest));
      if (/^(edit|修改)$/i.test(verb)) return editSchedule(core, incoming, id, readEdit(more));
      if (control && id && !more) return controlSchedule(core, incoming, id, control);
      if (/^url$/i.test(verb) && id)
        return renewAddress(core, incoming, await demandControl(core, incoming, id, 'url'));
      throw new UserError(lines(commandTexts.usage(`/cron ${usage}`), texts.howToCreate));
    },
  };
}
