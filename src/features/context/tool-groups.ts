// Rarely used tools cost a request only their group's name. Describing one never changes the list of tools.
import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { ToolSpec } from '../../model/model.ts';
import type { Scope } from '../../session/scope.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { accessTo, allTools, isListedInFull, listedTools, parseArguments, specOf } from '../../session/toolbox.ts';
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
  const grouped = (scope: Scope): Tool[] => listedTools(features, scope, ({ group }) => group !== undefined);
  const summariesOf = (usable: readonly Tool[], scope: Scope): Map<string, string> => {
    const summaries = new Map<string, string>();
    for (const each of usable) {
      const { group } = each;
      if (!group || summaries.has(group.name) || isListedInFull(each, scope)) continue;
      summaries.set(group.name, typeof group.summary === 'string' ? group.summary : group.summary(scope));
    }
    return summaries;
  };

  // Every request holds the description, and few of them differ.
  const descriptions = new LRUCache<string, string>({ max: 32 });
  function description(scope: Scope): string {
    const usable = grouped(scope);
    const summaries = summariesOf(usable, scope);
    const key = [...usable.map(({ name }) => name), ...summaries.values()].join('\n');
    const known = descriptions.get(key);
    if (known) return known;
    const unusable = allTools(features).filter((each) => each.group && !usable.includes(each));
    for (const [name, summary] of summaries) summaries.set(name, withoutCallsOf(unusable, summary));
    const text = prompts.description(summaries);
    descriptions.set(key, text);
    return text;
  }

  return tool({
    name: 'more_tools',
    description,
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
    offered: (scope) => allTools(features).some((each) => each.group && accessTo(features, scope, each) === 'listed'),
    forward: ({ call, arguments: given = {} }) =>
      call ? { name: call, input: typeof given === 'string' ? parseArguments(given) : given } : undefined,
    async run({ describe = '' }, scope) {
      const specs = grouped(scope)
        .filter(({ name, group }) => [name, group?.name].some((each) => each?.toLowerCase() === describe.toLowerCase()))
        .map((each) => specOf(each, scope));
      if (specs.length === 0) {
        const found = await search(listedTools(features, scope), scope, describe);
        if (found.length === 0) throw new UserError(prompts.unknown(summariesOf(grouped(scope), scope).keys()));
        return { result: found.join('\n\n') };
      }
      const full = prompts.inFull(specs);
      return { result: specs.length > 1 && full.length > longestFullDescription ? prompts.inBrief(specs) : full };
    },
  });
}
