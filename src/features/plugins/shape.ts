// Checks what a plugin returned, so that a slip shows at the start and not in the middle of someone's turn.
import * as z from 'zod';
import { localPlatforms } from '../../chat.ts';
import { ownPlatforms } from '../../config/adapters.ts';
import { risks } from '../../config/config.ts';
import { spellKey } from '../../config/document.ts';
import { expected } from '../../config/fields.ts';
import type { Feature } from '../../feature.ts';
import type { Tool } from '../../session/tool.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { nearest } from '../../util/nearest.ts';
import { isReserved, type NameKind } from '../../util/reserved-names.ts';

export const method = z.custom((value) => typeof value === 'function', expected('a function'));
const word = (what: string, pattern: RegExp): z.ZodType => z.string(expected(what)).regex(pattern, expected(what));
const listOf = (item: z.ZodType): z.ZodType => z.array(item, expected('an array')).optional();
const text = z.object({ en: z.string(), zh: z.string() }, expected("{ en, zh }, or inBoth('…')"));
const aRisk = expected('safe, sensitive, restricted, dangerous or owner');
const risk = z.enum(risks, aRisk);

const tool = z
  .object({
    name: word('up to 64 letters, digits, _ and -', /^[a-z_][\w-]{0,63}$/i),
    description: z.union([z.string(), method], expected('text')),
    input: z.instanceof(z.ZodType, expected('a zod 4 schema, such as z.object({})')),
    parameters: z.unknown().optional(),
    risk: risk.optional(),
    run: method,
  })
  .superRefine(({ input, parameters }, context) => {
    try {
      if (!parameters && z.toJSONSchema(input, { io: 'input' }).type !== 'object') throw new Error('expected z.object');
    } catch (error) {
      context.addIssue({ code: 'custom', path: ['input'], message: `${messageOf(error)}.` });
    }
  });

const command = z.object({
  name: word('up to 32 small letters, digits and _, without the slash', /^[a-z][a-z\d_.]{0,31}$/),
  help: text,
  risk: z.union([risk, method], aRisk).optional(),
  run: method,
});

const setting = z.object({
  key: word('a key such as dice.sides', /^[a-z][\w.-]*$/i),
  type: z.object({ parse: method, expects: text }, expected("one of the kit's types")),
  default: z.custom((value) => value !== undefined, expected('a value')),
  appliesTo: z.enum(['all', 'chats', 'groups', 'subtasks'], expected('all, chats, groups or subtasks')),
  help: text,
});

const parts = {
  name: word('a name such as dice', /^\S+$/),
  tools: listOf(tool),
  commands: listOf(command),
  settings: listOf(setting),
  schema: listOf(z.string(expected('SQL'))),
  adapters: listOf(
    z.object({ platform: word('small letters', /^[a-z][\w-]*$/), run: method, split: method, send: method }),
  ),
};
const hooks = { start: method.optional(), stop: method.optional(), prompt: method.optional() };
const feature = z.object({ ...parts, ...hooks }, expected('its function to return an object with a name'));

const builtInPlatforms = [...localPlatforms, ...ownPlatforms];

export const dotted = (command: string): string => command.replaceAll('_', '.');

/** With `counts`, only the names that it picks. */
function namesIn(
  { name, tools = [], commands = [], settings = [], adapters = [] }: Feature,
  counts: typeof isReserved = () => true,
): string[] {
  const listed = (kind: NameKind, each: string, sign = ''): string[] =>
    counts(kind, each) ? [`${kind} ${sign}${each}`] : [];
  return [
    ...listed('feature', name),
    ...tools.flatMap((each) => listed('tool', each.name)),
    ...commands.flatMap((each) => listed('command', dotted(each.name), '/')),
    ...settings.flatMap(({ key }) => listed('setting', key)),
    ...adapters.map(({ platform }) => `platform ${platform}`),
  ];
}

function demand(schema: z.ZodType, given: unknown): void {
  const [issue] = schema.safeParse(given).error?.issues ?? [];
  if (issue) throw new UserError([spellKey(issue.path as string[]), issue.message].filter(Boolean).join(': '));
}

/** For a tool that appears after the start. */
export function checkTool(given: Tool): Tool {
  demand(tool, given);
  return given;
}

/** Throws a `UserError` for the first thing that is wrong. */
export function checkFeature(given: unknown, others: readonly Feature[]): Feature {
  demand(feature, given);
  for (const key of Object.keys(given as Feature).filter((each) => !(each in parts))) {
    const meant = nearest(key, Object.keys(parts));
    if (meant) throw new UserError(`${key}: unknown key. Did you mean "${meant}"?`);
  }
  const taken = new Set([
    ...others.flatMap((other) => namesIn(other, other.isPlugin ? undefined : isReserved)),
    ...builtInPlatforms.map((name) => `platform ${name}`),
  ]);
  for (const name of namesIn(given as Feature)) {
    if (taken.has(name)) throw new UserError(`there already is a ${name}. Give it another name.`);
    taken.add(name);
  }
  return given as Feature;
}
