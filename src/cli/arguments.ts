// Parses the command line. Every error suggests what would work.
import { parseArgs } from 'node:util';
import { UserError } from '../util/errors.ts';
import { nearest } from '../util/nearest.ts';
import { type Arguments, type Command, commands, commonOptions, type Option } from './commands.ts';

export class UsageError extends UserError {}

type Invocation =
  { kind: 'version' } | { kind: 'help'; command?: Command } | { kind: 'run'; command: Command; given: Arguments };

interface TypedOption {
  name: string;
  rawName: string;
  value?: string;
  inlineValue?: boolean;
}

const everyOption: Record<string, Option> = Object.assign({}, commonOptions, ...commands.map(({ options }) => options));

const parsing = {
  ...Object.fromEntries(
    Object.entries(everyOption).map(([name, { value }]) => [name, { type: value ? 'string' : 'boolean' } as const]),
  ),
  config: { type: 'string', short: 'c' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean', short: 'v' },
} as const;

function commandNamed(name: string): Command {
  const command = commands.find((each) => each.name === name.toLowerCase());
  if (command) return command;
  const meant = nearest(name, [...commands.map((each) => each.name), 'help', 'version']);
  const cure = meant ? `Did you mean "errand ${meant}"?` : '"errand --help" lists them.';
  throw new UsageError(`There is no command "${name}". ${cure}`);
}

function readOptions(command: Command, typed: readonly TypedOption[]): Partial<Arguments> {
  const known = new Map(Object.entries({ ...command.options, ...commonOptions }));
  const values: Record<string, string | string[] | true> = {};
  for (const { name, rawName, value, inlineValue } of typed) {
    const option = known.get(name);
    if (!option) {
      const meant = nearest(name, known.keys());
      const cure = meant ? `Did you mean --${meant}?` : `"errand ${command.name} --help" lists its options.`;
      throw new UsageError(`"errand ${command.name}" has no option ${rawName}. ${cure}`);
    }
    if (!option.value && value !== undefined) throw new UsageError(`${rawName} takes no value.`);
    if (option.value && (!value || (!inlineValue && value.startsWith('-'))))
      throw new UsageError(`${rawName} needs a value: --${name} ${option.value}`);
    if (value === undefined) values[name] = true;
    else values[name] = option.repeats ? [...((values[name] as string[]) ?? []), value] : value;
  }
  return values;
}

function readOperand({ name, operand }: Command, typed: readonly string[]): string {
  const usage = ['errand', name, operand].filter(Boolean).join(' ');
  // An operand such as `openclaw DIR` starts with a fixed word.
  const fixed = /^([a-z]+) /.exec(operand ?? '')?.[1];
  if (fixed && typed[0]?.toLowerCase() !== fixed) throw new UsageError(`Use it like this: ${usage}`);
  const words = typed.slice(fixed ? 1 : 0);
  const [first = ''] = words;
  const extra = words[operand ? 1 : 0];
  if (operand && !first.trim()) throw new UsageError(`${operand} is missing. Use it like this: ${usage}`);
  if (extra === undefined) return first;
  const cure = /\.(ya?ml|json)$/i.test(extra)
    ? `For a config, use --config ${extra}`
    : operand
      ? 'Put quotes round a name with spaces.'
      : `"errand ${name} --help" lists its options.`;
  throw new UsageError(`"${usage}" does not take "${extra}". ${cure}`);
}

export function readArguments(args: string[]): Invocation {
  // Not strict, because Node's own errors suggest nothing.
  const { tokens, positionals } = parseArgs({ args, options: parsing, strict: false, tokens: true });
  const options = tokens.filter((token) => token.kind === 'option');
  const has = (wanted: string): boolean => options.some(({ name }) => name === wanted);
  const [name, ...words] = positionals;

  if (has('version') || name === 'version') return { kind: 'version' };
  if (name === 'help') return { kind: 'help', command: words[0] ? commandNamed(words[0]) : undefined };
  if (name === undefined) {
    if (has('help') || options.length === 0) return { kind: 'help' };
    const meant = nearest(options[0]?.name ?? '', ['help', 'version']);
    throw new UsageError(meant ? `Did you mean --${meant}?` : 'Name a command. "errand --help" lists them.');
  }
  const command = commandNamed(name);
  if (has('help')) return { kind: 'help', command };
  return { kind: 'run', command, given: { ...readOptions(command, options), operand: readOperand(command, words) } };
}
