import type { Core } from '../../core.ts';
import { allCommands, type Command } from '../../feature.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import { findCommand, needOfCommand, readCommand } from './run.ts';
import { commandTexts } from './texts.ts';

const row = ({ name, usage, help }: Command): Text =>
  compose((language) => `/${name}${usage ? ` ${usage}` : ''} — ${help[language]}`);

export function helpCommand(core: Core): Command {
  return {
    name: 'help',
    help: commandTexts.help,
    risk: 'safe',
    async run(args, incoming) {
      const typed = readCommand({ text: args.replace(/^\/?/, '/') });
      const asked = typed && findCommand(core, typed);
      if (asked) return { reply: row(asked.command) };

      const rows: Text[] = [];
      for (const command of allCommands(core)) {
        const mayRun = core.authority.allows(incoming.rank, needOfCommand(command, incoming.chat));
        if (mayRun && (await command.isOfUse?.(incoming)) !== false) rows.push(row(command));
      }
      return { reply: lines(commandTexts.helpIntro, '', ...rows) };
    },
  };
}
