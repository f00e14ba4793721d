// An agent type is a Markdown file: front matter says what it may do, and the body is its prompt.
import { basename } from 'node:path';
import { isNode } from 'yaml';
import type { Mode } from '../../authority/settings.ts';
import { messageOf, UserError } from '../../base/errors.ts';
import type { Json } from '../../base/json.ts';
import { oneLine } from '../../base/strings.ts';
import { dataOf, parseSource } from '../../config/document.ts';
import { effort, maxSteps } from '../../session/settings.ts';
import type { Setting } from '../../settings/setting.ts';
import type { Settings } from '../../settings/settings.ts';
import { choice, text } from '../../settings/value-types.ts';
import { agentsNamedIn, ourTools, splitTools } from './tool-names.ts';

export interface Agent {
  name: string;
  description: string;
  prompt: string;
  /** Names or globs. Absent for all of them. */
  tools?: readonly string[];
  disallowedTools?: readonly string[];
  /** The types that it may start. Absent for all of them. */
  agents?: readonly string[];
  model?: string;
  permissionMode?: Mode;
  isolation?: string;
  /** Values for the child's own layer. */
  settings: Readonly<Record<string, Json>>;
}

type Declarations = Pick<Settings, 'declared' | 'parse'>;

const loose = ['auto', 'acceptEdits', 'bypassPermissions', 'dontAsk'] as const;
const modeNames = choice('plan', 'ask', 'default', ...loose);

/** People write descriptions with colons in them, and `tools: *`, neither of which is YAML until it is quoted. */
function quoteLooseValues(frontMatter: string): string {
  return frontMatter.replace(
    /^(description|tools|disallowedTools):[ \t]+([^\s"'|>[].*)$(?!\n[ \t]+\S)/gm,
    (_, key, value) => `${key}: ${JSON.stringify(key === 'description' ? value : value.replace(/\s#.*/, ''))}`,
  );
}

function words(raw: unknown): string[] {
  const items = [raw].flat();
  if (items.some((item) => typeof item !== 'string')) throw new UserError('expected a list, or names between commas.');
  return items.flatMap((item) => splitTools(String(item)));
}

function parsed<Value extends Json>(type: Setting<Value>['type'], raw: unknown): Value {
  const value = type.parse(raw);
  if (value === undefined) throw new UserError(`expected ${type.expects.en}.`);
  return value;
}

function readMode(raw: unknown): Mode {
  const name = parsed(modeNames, raw);
  if (name === 'plan') return name;
  return name === 'ask' || name === 'default' ? 'ask' : 'auto';
}

function readName(raw: unknown): string {
  const name = parsed(text, raw);
  if (!/^[\p{L}\p{N}][\p{L}\p{N} _.:-]{0,63}$/u.test(name) || name.toLowerCase() === 'fork')
    throw new UserError('expected up to 64 letters, digits and dashes, other than "fork".');
  return name;
}

function flatten(raw: unknown, prefix = ''): [string, unknown][] {
  if (raw?.constructor !== Object) return [[prefix, raw]];
  return Object.entries(raw).flatMap(([key, value]) => flatten(value, prefix ? `${prefix}.${key}` : key));
}

/** Only limits: a file cannot move the workspace, open the network or loosen the mode. */
function readLimits(settings: Declarations, raw: unknown): Record<string, Json> {
  const limits = settings.declared.filter(
    ({ key, appliesTo, default: fallback }) =>
      (appliesTo === 'all' || appliesTo === 'subtasks') && (key.startsWith('subtask.') || typeof fallback === 'number'),
  );
  const entries = flatten(raw).map(([key, value]) => {
    const setting = limits.find((each) => each.key === key || each.key === `subtask.${key}`);
    if (!setting) throw new UserError(`"${key}" is not one of ${limits.map((each) => each.key).join(', ')}.`);
    return [setting.key, settings.parse(setting, value, { layer: 'session', byOwner: false })];
  });
  return Object.fromEntries(entries);
}

/** Throws a `UserError` that names the file and the line. Fields that mean nothing here are ignored. */
export function parseAgent(settings: Declarations, path: string, content: string): Agent {
  const normal = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const match = /^(\s*)---[ \t]*(\n(?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(normal);
  if (!match) throw new UserError(`${path}:1: an agent file starts with front matter between two "---" lines.`);
  const source = parseSource(path, `${match[1]}${quoteLooseValues(match[2] ?? '')}`);
  const data = dataOf(source) ?? {};
  if (data.constructor !== Object) throw new UserError(`${path}:2: expected lines such as "name: reviewer".`);

  const loosely = (key: string): string => key.replace(/[-_]/g, '').toLowerCase();
  const field = <Value>(name: string, read: (raw: unknown) => Value): Value | undefined => {
    const [key = name, raw] = Object.entries(data).find(([key]) => loosely(key) === loosely(name)) ?? [];
    try {
      return raw === undefined || raw === null ? undefined : read(raw);
    } catch (error) {
      const node = source.document.get(key, true);
      const { line } = source.lines.linePos((isNode(node) && node.range?.[0]) || 0);
      throw new UserError(`${path}:${line}: ${key}: ${messageOf(error)}`);
    }
  };

  const tools = field('tools', words);
  const effortLevel = field('effort', (raw) => parsed(effort.type, raw));
  const maxTurns = field('maxTurns', (raw) => parsed(maxSteps.type, raw));
  return {
    name: field('name', readName) ?? oneLine(basename(path).replace(/\.md$/i, '')),
    description: oneLine(field('description', (raw) => parsed(text, raw)) ?? '', 400),
    prompt: normal.slice(match[0].length).trim(),
    tools: tools?.includes('*') ? undefined : tools && [...new Set(tools.flatMap(ourTools))],
    disallowedTools: field('disallowedTools', words)?.flatMap(ourTools),
    agents: field('agents', words) ?? agentsNamedIn(tools ?? []),
    model: field('model', (raw) => parsed(text, raw)),
    permissionMode: field('permissionMode', readMode),
    isolation: field('isolation', (raw) => parsed(choice('worktree', 'none'), raw)),
    settings: {
      ...field('settings', (raw) => readLimits(settings, raw)),
      ...(effortLevel && { [effort.key]: effortLevel }),
      ...(maxTurns && { [maxSteps.key]: maxTurns }),
    },
  };
}
