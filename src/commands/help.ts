import type { Core } from '../core.ts';
import { allCommands, type Command } from '../feature.ts';
import { needOfCommand } from '../gateway/commands.ts';
import { commandTexts } from '../texts/commands.ts';
import { compose, lines } from '../texts/text.ts';

export function helpCommand(core: Core): Command {
  return {
    name: 'help',
    help: commandTexts.help,
    risk: 'safe',
    run(_, { rank, chat }) {
      const rows = allCommands(core)
        .filter((command) => core.authority.allows(rank, needOfCommand(command, chat)))
        .map(({ name, usage, help }) =>
          compose((language) => `/${name}${usage ? ` ${usage}` : ''} — ${help[language]}`),
        );
      return { reply: lines(commandTexts.helpIntro, '', ...rows) };
    },
  };
}
