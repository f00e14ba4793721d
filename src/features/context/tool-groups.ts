// Rarely used tools cost a request only their group's name. Describing one never changes the list of tools.
import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { Scope } from '../../session/hooks.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { accessTo, allTools, parseArguments, specOf } from '../../session/toolbox.ts';
import { UserError } from '../../util/errors.ts';
import { toolGroupPrompts as prompts } from './prompts.ts';

const longestFullDescription = 12_000;

export function moreTools({ features }: Core): Tool {
  const isGrouped = (scope: Scope, each: Tool): boolean =>
    each.group !== undefined && accessTo(features, scope, each) === 'listed';
  const grouped = (scope: Scope): Tool[] => allTools(features).filter((each) => isGrouped(scope, each));
  const groups = (scope: Scope): Map<string, string> => {
    const summaries = new Map<string, string>();
    for (const each of allTools(features)) {
      const { group } = each;
      if (group && !summaries.has(group.name) && isGrouped(scope, each)) summaries.set(group.name, group.summary);
    }
    return summaries;
  };

  return tool({
    name: 'more_tools',
    description: (scope) => prompts.description(groups(scope)),
    parameters: prompts.parameters,
    input: z.object({
      describe: z.string().trim().optional(),
      call: z.string().trim().optional(),
      arguments: z.unknown().optional(),
    }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    offered: (scope) => allTools(features).some((each) => isGrouped(scope, each)),
    forward: ({ call, arguments: given = {} }) =>
      call ? { name: call, input: typeof given === 'string' ? parseArguments(given) : given } : undefined,
    run({ describe = '' }, scope) {
      const specs = grouped(scope)
        .filter(({ name, group }) => [name, group?.name].some((each) => each?.toLowerCase() === describe.toLowerCase()))
        .map((each) => specOf(each, scope));
      if (specs.length === 0) throw new UserError(prompts.unknown(groups(scope).keys()));
      const full = prompts.inFull(specs);
      return { result: specs.length > 1 && full.length > longestFullDescription ? prompts.inBrief(specs) : full };
    },
  });
}
