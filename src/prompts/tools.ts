// What the model is told about the tools that a request leaves out.
import { oneLine } from '../base/strings.ts';
import type { ToolSpec } from '../model/model.ts';

export const toolGroupPrompts = {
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
