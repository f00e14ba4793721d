// Slash names cannot hold a dot, so `session.set` is the subcommand `/session set`. A command that has subcommands
// cannot be run bare, so `session` itself becomes `/session show`.
import {
  type APIApplicationCommandInteractionDataOption,
  type APIApplicationCommandStringOption,
  ApplicationCommandOptionType,
  type RESTPutAPIApplicationCommandsJSONBody,
} from 'discord.js';
import type { Text } from '../../util/text.ts';
import type { AdapterHost, MenuCommand } from '../adapter.ts';
import { shortenByGraphemes } from '../markdown/split.ts';

type Menu = Pick<AdapterHost, 'commands' | 'complete'>;

const bare = 'show';
const longestDescription = 100;
/** In the order that their values are typed. A completed first argument needs a field to itself. */
const optionNames = { first: 'key', rest: 'value', all: 'arguments' };

function described({ en, zh }: Text): { description: string; description_localizations: Record<string, string> } {
  return {
    description: shortenByGraphemes(en, longestDescription),
    description_localizations: { 'zh-CN': shortenByGraphemes(zh, longestDescription) },
  };
}

function optionsOf({ name, usage }: MenuCommand, menu: Menu): APIApplicationCommandStringOption[] {
  if (!usage) return [];
  const option = {
    type: ApplicationCommandOptionType.String,
    description: shortenByGraphemes(usage, longestDescription),
  } as const;
  if (menu.complete(name, '').length === 0) return [{ ...option, name: optionNames.all }];
  return [
    { ...option, name: optionNames.first, autocomplete: true },
    { ...option, name: optionNames.rest },
  ];
}

export function slashCommands(menu: Menu): RESTPutAPIApplicationCommandsJSONBody {
  const families = new Map<string, { head: MenuCommand; members: MenuCommand[] }>();
  for (const command of menu.commands.filter(({ name }) => /^[a-z0-9_-]{1,32}(\.[a-z0-9_-]{1,32})?$/.test(name))) {
    const [root = ''] = command.name.split('.');
    const { head = command, members = [] } = families.get(root) ?? {};
    families.set(root, { head, members: [...members, command] });
  }
  return [...families].map(([root, { head, members }]) => ({
    name: root,
    ...described(head.help),
    options: members.every(({ name }) => name === root)
      ? optionsOf(head, menu)
      : members.map((command) => ({
          type: ApplicationCommandOptionType.Subcommand,
          name: command.name.split('.')[1] ?? bare,
          ...described(command.help),
          options: optionsOf(command, menu),
        })),
  }));
}

/** The command as Errand spells it, and what was typed into its fields. */
export function readSlash(data: { name: string; options?: APIApplicationCommandInteractionDataOption[] }): {
  name: string;
  values: string[];
} {
  const sub = data.options?.find((option) => option.type === ApplicationCommandOptionType.Subcommand);
  const options = (sub ?? data).options ?? [];
  const values = Object.values(optionNames).flatMap((name) =>
    options.flatMap((option) => (option.name === name && 'value' in option ? [String(option.value)] : [])),
  );
  return { name: sub && sub.name !== bare ? `${data.name}.${sub.name}` : data.name, values };
}
