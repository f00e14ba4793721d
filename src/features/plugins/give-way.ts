// A plugin keeps a name that Errand took after its first release. Errand's command is renamed, and its tool is left out.
import type { Core } from '../../core.ts';
import type { Command, Feature } from '../../feature.ts';
import type { Tool } from '../../session/tool.ts';
import { allTools } from '../../session/toolbox.ts';
import { isReserved, ownName } from '../../util/reserved-names.ts';
import { dotted } from './shape.ts';

/** The plugins' names are read at each use, since a plugin may add tools and commands as it runs. */
export function givingWay({ log }: Core, builtIn: Feature, plugins: readonly Feature[]): Feature {
  const isFree = ({ name }: Tool, taken = allTools(plugins)): boolean =>
    isReserved('tool', name) || !taken.some((tool) => tool.name === name);
  const renamed = (command: Command): Command =>
    plugins.some(({ commands }) => commands?.some(({ name }) => dotted(name) === command.name))
      ? { ...command, name: ownName('command', command.name) }
      : command;

  for (const tool of builtIn.tools ?? [])
    if (!isFree(tool)) log.warn(`A plugin has a tool ${tool.name}, so Errand's own is left out.`);
  for (const command of builtIn.commands ?? [])
    if (renamed(command) !== command)
      log.warn(`A plugin has a command /${command.name}, so Errand's own is /${renamed(command).name}.`);
  return Object.create(builtIn, {
    tools: {
      get() {
        const taken = builtIn.tools && allTools(plugins);
        return builtIn.tools?.filter((tool) => isFree(tool, taken));
      },
    },
    commands: { get: () => builtIn.commands?.map(renamed) },
  });
}
