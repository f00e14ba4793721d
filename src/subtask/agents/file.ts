// An agent type is a Markdown file: front matter says what it may do, and the body is its prompt.
import { basename } from 'node:path';
import type { Mode } from '../../authority/settings.ts';
import { asType, parseFrontMatter } from '../../config/front-matter.ts';
import type { Settings } from '../../config/settings/settings.ts';
import { choice, text } from '../../config/settings/value-types.ts';
import { effort, maxSteps } from '../../session/settings.ts';
import { UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { oneLine } from '../../util/strings.ts';

// Agent files written for Claude Code name its tools. These are ours for the same jobs.

const delegation = [
  'create_subtask',
  'send_to_subtask',
  'set_subtask_setting',
  'delete_subtask',
  'check_subtask',
  'wait_subtasks',
  'stop_task',
];

const equivalents = new Map<string, readonly string[]>([
  ['read', ['read_file']],
  ['write', ['write_file']],
  ['edit', ['edit_file']],
  ['multiedit', ['edit_file']],
  ['notebookedit', ['edit_file']],
  ['glob', ['list_files']],
  ['ls', ['list_files']],
  ['grep', ['search_files']],
  ['killshell', ['stop_task']],
  ['killbash', ['stop_task']],
  ['taskstop', ['stop_task']],
  ['askuserquestion', ['ask_user']],
  ['skill', ['*skill*']],
  ['workflow', ['run_workflow']],
  ['task', delegation],
  ['agent', delegation],
]);

/** Splits `Read, Bash(git add, git diff) Grep` between its tools. */
export function splitTools(text: string): string[] {
  return text.match(/[^\s,，、()[\]"']+(?:\([^()]*\))?/g) ?? [];
}

/** Names or globs. What brackets narrow is dropped: each call is judged by Errand's own rules anyway. */
export function ourTools(written: string): readonly string[] {
  const name = written.replace(/\(.*/s, '');
  if (name.startsWith('mcp__')) return name.split('__').length === 2 ? [`${name}__*`] : [name];
  return equivalents.get(name.toLowerCase()) ?? [name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase()];
}

/** The types in `Task(a, b)` or `Agent(a, b)`, if the list has one. */
export function agentsNamedIn(tools: readonly string[]): string[] | undefined {
  const lists = tools.flatMap((tool) => /^(?:task|agent)\((.*)\)$/is.exec(tool)?.[1] ?? []);
  return lists.length > 0 ? lists.flatMap(splitTools) : undefined;
}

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

function words(raw: unknown): string[] {
  const items = [raw].flat();
  if (items.some((item) => typeof item !== 'string')) throw new UserError('expected a list, or names between commas.');
  return items.flatMap((item) => splitTools(String(item)));
}

function readMode(raw: unknown): Mode {
  const name = asType(modeNames)(raw);
  if (name === 'plan') return name;
  return name === 'ask' || name === 'default' ? 'ask' : 'auto';
}

function readName(raw: unknown): string {
  const name = asType(text)(raw);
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
  const { body, field } = parseFrontMatter('an agent file', path, content);
  const tools = field('tools', words);
  const effortLevel = field('effort', asType(effort.type));
  const maxTurns = field('maxTurns', asType(maxSteps.type));
  return {
    name: field('name', readName) ?? oneLine(basename(path).replace(/\.md$/i, '')),
    description: oneLine(field('description', asType(text)) ?? '', 400),
    prompt: body,
    tools: tools?.includes('*') ? undefined : tools && [...new Set(tools.flatMap(ourTools))],
    disallowedTools: field('disallowedTools', words)?.flatMap(ourTools),
    agents: field('agents', words) ?? agentsNamedIn(tools ?? []),
    model: field('model', asType(text)),
    permissionMode: field('permissionMode', readMode),
    isolation: field('isolation', asType(choice('worktree', 'none'))),
    settings: {
      ...field('settings', (raw) => readLimits(settings, raw)),
      ...(effortLevel && { [effort.key]: effortLevel }),
      ...(maxTurns && { [maxSteps.key]: maxTurns }),
    },
  };
}
