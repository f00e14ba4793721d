import type { Core } from '../../core.ts';
import { allCommands, type Command } from '../../feature.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { findCommand, permissionOfCommand, readCommand } from './run.ts';

export const helpIntro: Text = {
  en: 'Ask me in plain words; in a group, mention me or reply to me. I can set reminders, keep notes, read pages and documents, and hand long work to background subtasks.',
  zh: '有事直接问我；在群里请 @ 我或回复我。我可以设提醒、记笔记、读网页和文档，也可以把耗时的工作交给后台子任务。',
};

export const helpRow = ({ name, usage, help }: Command): Text =>
  compose((language) => `/${name}${usage ? ` ${usage}` : ''} — ${help[language]}`);

export function helpCommand(core: Core): Command {
  return {
    name: 'help',
    help: { en: 'What you can do here', zh: '查看你在这里可用的命令' },
    risk: 'safe',
    async run(args, incoming) {
      const typed = readCommand({ text: args.replace(/^\/?/, '/') });
      const asked = typed && findCommand(core, typed);
      if (asked) return { reply: helpRow(asked.command) };

      const rows: Text[] = [];
      for (const command of allCommands(core)) {
        const mayRun = core.authority.allows(incoming.rank, permissionOfCommand(command, incoming.chat));
        if (mayRun && (await command.isOfUse?.(incoming)) !== false) rows.push(helpRow(command));
      }
      return { reply: lines(helpIntro, '', ...rows) };
    },
  };
}
