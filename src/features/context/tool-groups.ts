// Rarely used tools cost a request only their group's name. Describing one never changes the list of tools.
import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { ToolSpec } from '../../model/model.ts';
import type { Scope } from '../../session/scope.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { accessTo, allTools, parseArguments, specOf } from '../../session/toolbox.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';

const prompts = {
  description: (groups: ReadonlyMap<string, string>): string =>
    `Describe a group of further tools, then call one. Groups: ${[...groups].map(([name, summary]) => `${name} (${summary.replace(/\.$/, '')})`).join('; ')}`,
  parameters: {
    type: 'object',
    properties: {
      describe: { type: 'string' },
      call: { type: 'string' },
      arguments: { type: 'string', description: 'JSON' },
    },
  },
  inFull: (specs: readonly ToolSpec[]): string =>
    [
      'Use one with more_tools {"call": NAME, "arguments": JSON}.',
      ...specs.map(({ name, description, parameters }) => `${name}: ${description}\n${JSON.stringify(parameters)}`),
    ].join('\n\n'),
  inBrief: (specs: readonly ToolSpec[]): string =>
    [
      'Get the arguments of one with more_tools {"describe": NAME}.',
      ...specs.map(({ name, description }) => `${name}: ${oneLine(description, 100)}`),
    ].join('\n'),
  unknown: (groups: Iterable<string>): string =>
    `Give "describe" one of these groups: ${[...groups].join(', ')}. Or give "call" a tool's name.`,
};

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
