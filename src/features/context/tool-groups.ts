// Rarely used tools cost a request only their group's name. Describing one never changes the list of tools.
import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { ToolSpec } from '../../model/model.ts';
import type { Scope } from '../../session/scope.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { accessTo, allTools, isListedInFull, parseArguments, specOf } from '../../session/toolbox.ts';
import { UserError } from '../../util/errors.ts';
import { bestMatches, type Described, linesWithin } from '../../util/listing.ts';
import { oneLine } from '../../util/strings.ts';

const serversBytes = 220;
const mostFound = 8;

/** There can be any number of MCP servers, so their groups share a budget. */
function groupLines(groups: ReadonlyMap<string, string>): string[] {
  const all = [...groups].map(([name, summary]) => ({ name, description: summary.replace(/\.$/, '') }));
  const servers = all.filter(({ name }) => name.startsWith('mcp__'));
  const others = all.filter((group) => !servers.includes(group));
  return [...others.map(({ name, description }) => `${name} (${description})`), ...linesWithin(servers, serversBytes)];
}

/** A summary shows calls as `name {arguments}`. One that would only be refused must not be suggested. */
const withoutCallsOf = (unusable: readonly Tool[], summary: string): string =>
  summary
    .replace(/(?:, )?(\w+) \{[^}]*\}/g, (call, name) => (unusable.some((each) => each.name === name) ? '' : call))
    .replace(/^, /, '');

const prompts = {
  description: (groups: ReadonlyMap<string, string>): string =>
    `Call another tool. describe: a group, or words to find any tool, skill or agent. Groups: ${groupLines(groups).join('; ')}`,
  parameters: {
    type: 'object',
    properties: {
      describe: { type: 'string' },
      call: { type: 'string' },
      arguments: { type: 'object', additionalProperties: true },
    },
  },
  inFull: (specs: readonly ToolSpec[]): string =>
    [
      'Use one with more_tools {"call": NAME, "arguments": {...}}.',
      ...specs.map(({ name, description, parameters }) => `${name}: ${description}\n${JSON.stringify(parameters)}`),
    ].join('\n\n'),
  inBrief: (specs: readonly ToolSpec[]): string =>
    [
      'Get the arguments of one with more_tools {"describe": NAME}.',
      ...specs.map(({ name, description }) => `${name}: ${oneLine(description, 100)}`),
    ].join('\n'),
  unknown: (groups: Iterable<string>): string =>
    `Nothing matches. Give "describe" other words, or one of these groups: ${[...groups].join(', ')}. Or give "call" a tool's name.`,
};

const longestFullDescription = 12_000;

/** Tools come with their arguments, so that the next call can use one. */
async function search(tools: readonly Tool[], scope: Scope, query: string): Promise<string[]> {
  const entries: (Described & { parameters?: unknown })[] = [];
  for (const each of tools) {
    if (each.group) entries.push(specOf(each, scope));
    entries.push(...((await each.choices?.(scope)) ?? []));
  }
  return bestMatches(entries, query)
    .slice(0, mostFound)
    .map(({ name, description, parameters }) =>
      [`${name}: ${oneLine(description, 600)}`, JSON.stringify(parameters)].join('\n').trim(),
    );
}

export function moreTools({ features }: Core): Tool {
  const isGrouped = (scope: Scope, each: Tool): boolean =>
    each.group !== undefined && accessTo(features, scope, each) === 'listed';
  const grouped = (scope: Scope): Tool[] => allTools(features).filter((each) => isGrouped(scope, each));
  const groups = (scope: Scope): Map<string, string> => {
    const summaries = new Map<string, string>();
    const usable = grouped(scope);
    const unusable = allTools(features).filter((each) => each.group && !usable.includes(each));
    for (const each of usable) {
      const { group } = each;
      if (!group || summaries.has(group.name) || isListedInFull(each, scope)) continue;
      const summary = typeof group.summary === 'string' ? group.summary : group.summary(scope);
      summaries.set(group.name, withoutCallsOf(unusable, summary));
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
    async run({ describe = '' }, scope) {
      const specs = grouped(scope)
        .filter(({ name, group }) => [name, group?.name].some((each) => each?.toLowerCase() === describe.toLowerCase()))
        .map((each) => specOf(each, scope));
      if (specs.length === 0) {
        const usable = allTools(features).filter((each) => accessTo(features, scope, each) === 'listed');
        const found = await search(usable, scope, describe);
        if (found.length === 0) throw new UserError(prompts.unknown(groups(scope).keys()));
        return { result: found.join('\n\n') };
      }
      const full = prompts.inFull(specs);
      return { result: specs.length > 1 && full.length > longestFullDescription ? prompts.inBrief(specs) : full };
    },
  });
}
