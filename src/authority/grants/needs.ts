// A need is a kind of call that can be granted ahead: a tool, perhaps narrowed by a pattern, or a host on the network.
import { posix } from 'node:path';
import * as z from 'zod';
import type { Need, Target, Tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { nearest } from '../../util/nearest.ts';
import { oneLine } from '../../util/strings.ts';
import { compose, type Text } from '../../util/text.ts';
import { matchesPattern, patternAround, wordsOfCommand } from './patterns.ts';

/** Stands where a tool's name would. It covers a sandboxed command's connections and a fetch's outflow alike. */
export const network = 'network';

const networkGrant = {
  name: network,
  pattern: 'host',
  words: { en: 'connect to', zh: '连接' },
} as const;

/** The `needs` argument of a tool that starts work. Models also give a lone entry without its list. */
export const needsInput = z
  .preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(z.string().max(1000)).max(40))
  .optional()
  .describe(
    'All it will use, so one approval covers it: read_file, edit_file(src/**), bash (any), bash(git log *), network(HOST)',
  );

/** Tools that do the same thing, such as all that read files, are granted together under one name. */
export const grantNameOf = (tool: Tool): string => tool.grant?.name ?? tool.name;

function readPath(pattern: string): string {
  const path = posix.normalize(pattern.replace(/\/$/, '/**'));
  if (path.split('/').includes('..') || pattern.split('/').includes('..') || /^[/~]/.test(path))
    throw new UserError('a path pattern starts from the workspace and has no "..", as in "src/**"');
  return path === '.' ? '**' : path;
}

function readHost(pattern: string): string {
  const [, wildcard = '', rest = ''] = /^(?:\w+:\/\/)?(\*\.)?(.*)$/s.exec(pattern) ?? [];
  const url = URL.parse(`https://${rest}`);
  if (!url || url.username || !/^[\w.:[\]-]+$/.test(url.hostname) || (wildcard && !url.hostname.includes('.')))
    throw new UserError('name one host, as in "network(api.github.com)" or "network(*.npmjs.org)"');
  return wildcard + url.host;
}

function readCommand(pattern: string): string {
  // Other agents write `npm test:*` for a command with any arguments.
  const spelled = pattern.replace(/:\*$/, ' *');
  if (!wordsOfCommand(spelled))
    throw new UserError('a pattern is one command, with no ;, &&, pipe, redirect or substitution. List each command');
  return spelled;
}

const patternReaders = { path: readPath, host: readHost, command: readCommand };

/** Reads one entry of `needs`. Throws a `UserError` that names the nearest right one. */
export function readNeed(entry: string, tools: readonly Tool[]): Need {
  const [, name = entry, typed = ''] = /^\s*(?:tool:)?([\w-]+)\s*(?:\((.*)\))?\s*$/s.exec(entry) ?? [];
  const pattern = typed.trim();
  const tool = tools.find((each) => each.name.toLowerCase() === name.toLowerCase());
  const grant = name.toLowerCase() === network ? networkGrant : tool && { ...tool.grant, name: grantNameOf(tool) };
  try {
    if (!grant) {
      const meant = nearest(name, [network, ...tools.map((each) => each.name)]);
      const example = meant ? meant + (pattern && `(${pattern})`) : 'bash(git log *)';
      throw new UserError(`it names no tool. ${meant ? 'Did you mean' : 'Did you mean something like'} "${example}"?`);
    }
    if (!pattern && grant !== networkGrant) return { tool: grant.name };
    if (!grant.pattern) throw new UserError(`that tool takes no pattern. Did you mean "${grant.name}"?`);
    return { tool: grant.name, pattern: patternReaders[grant.pattern](pattern) };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`needs: "${oneLine(entry, 100)}" cannot be granted: ${error.message.replace(/[^.?]$/, '$&.')}`);
  }
}

export const distinctNeeds = (needs: readonly Need[]): Need[] => [
  ...new Map(needs.map((need) => [JSON.stringify(need), need])).values(),
];

/** Work that may change files can also read those files, and its card says so. */
export function readNeeds(entries: readonly string[], tools: readonly Tool[]): Need[] {
  return distinctNeeds(
    entries.flatMap((entry) => {
      const need = readNeed(entry, tools);
      const implied = tools.find((tool) => grantNameOf(tool) === need.tool)?.grant?.implies;
      return implied ? [need, { ...need, tool: implied }] : [need];
    }),
  );
}

/** The narrowest need that covers this call and its like: this command, folder, host or tool. */
export function narrowestNeed(tool: string, target: Target | undefined): Need {
  if (!target) return { tool };
  const pattern = patternAround(target);
  return pattern ? { tool, pattern } : { tool, pattern: target.value, exact: true };
}

export function covers({ tool, pattern, exact }: Need, name: string, target: Target | undefined): boolean {
  if (tool !== name) return false;
  if (pattern === undefined) return true;
  return target !== undefined && (exact ? target.value === pattern : matchesPattern(target, pattern));
}

/** Whether `wide` plainly allows all that `narrow` does. */
export function includes(wide: Need, narrow: Need): boolean {
  return wide.tool === narrow.tool && (!wide.pattern || (wide.pattern === narrow.pattern && !wide.exact));
}

/** In the form that `needs` takes, for a model to read. */
export const spellNeed = ({ tool, pattern }: Need): string => (pattern ? `${tool}(${pattern})` : tool);

function reachOf({ pattern }: Need, kind: NonNullable<Tool['grant']>['pattern']): Text {
  if (!pattern) return kind ? { en: ' (any)', zh: '（不限）' } : { en: '', zh: '' };
  // People would take a lone star for every file.
  if (kind === 'path' && pattern === '*') return { en: ' in the top folder only', zh: '（仅限顶层文件夹）' };
  return { en: `: ${pattern}`, zh: `：${pattern}` };
}

/** In plain words, for people. */
export function describeNeed(need: Need, tools: readonly Tool[]): Text {
  const grant = need.tool === network ? networkGrant : tools.find((tool) => grantNameOf(tool) === need.tool)?.grant;
  const action = grant?.words ?? { en: `use ${need.tool}`, zh: `使用 ${need.tool}` };
  const reach = reachOf(need, grant?.pattern);
  const handedOn = (need.needs ?? []).map((each) => describeNeed(each, tools));
  return compose((language) => {
    const further = handedOn.map((each) => each[language]).join('; ');
    return (
      action[language] +
      reach[language] +
      (further && (language === 'en' ? `, which may ${further}` : `，并可${further}`))
    );
  });
}
