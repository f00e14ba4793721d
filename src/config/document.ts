// Reads and edits the config as a YAML document, so that errors can name a line and edits keep the comments.
import type { Adapter } from 'lowdb';
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  Pair,
  parseDocument,
  Scalar,
  type ScalarTag,
  type Tags,
  visit,
  type YAMLError,
  YAMLMap,
} from 'yaml';
import { messageOf, UserError } from '../util/errors.ts';
import { type Json, parseJson } from '../util/json.ts';
import { withYamlComments } from './json-comments.ts';
import { readText, writeText } from './private-file.ts';

export type KeyPath = readonly (string | number)[];

/** Something wrong at one key. It never quotes the value, which may be a secret. */
export interface Problem {
  key: KeyPath;
  text: string;
}

/** Carries each problem by its key, so that a form can show it beside the field. */
export class ConfigError extends UserError {
  readonly problems: readonly Problem[];

  constructor(message: string, problems: readonly Problem[]) {
    super(message);
    this.problems = problems;
  }
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Writes a key as the manual does, such as `owners[0]` or `console.port`. */
export function spellKey(key: KeyPath): string {
  return key.map((part, index) => (typeof part === 'number' ? `[${part}]` : index ? `.${part}` : part)).join('');
}

export interface YamlFile {
  path: string;
  document: Document;
  lines: LineCounter;
  isJson: boolean;
}

/** Reads a value as a number only if a double holds it exactly, so that long ids, `007` and `12e34` stay text. */
const exactNumber: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  test: /^-?(?:0|[1-9]\d{0,14})(?:\.\d+)?$/,
  identify: (value) => typeof value === 'number',
  resolve: (text) => Number(text),
  stringify: ({ value }) => String(value),
};

function withExactNumbers(tags: Tags): Tags {
  return [...tags.filter((tag) => typeof tag === 'string' || !/:(int|float)$/.test(tag.tag)), exactNumber];
}

export function parseYamlFile(path: string, text: string): YamlFile {
  const lines = new LineCounter();
  const document = parseDocument(withYamlComments(text), {
    lineCounter: lines,
    customTags: withExactNumbers,
    merge: true,
    stringKeys: true,
    prettyErrors: false,
  });
  const [error] = [...document.errors, ...document.warnings];
  if (error) {
    const { line } = lines.linePos(error.pos[0]);
    throw new UserError(`${path}:${line}: ${explainSyntax(error, text.split('\n')[line - 1] ?? '')}`);
  }
  keepCommentsBelowEmptyKeys(document, text);
  return { path, document, lines, isJson: text ? parseJson(text) !== undefined : path.endsWith('.json') };
}

/**
 * The YAML library would move a comment below an empty key onto the line of that key, where the owner could no longer
 * uncomment it.
 */
function keepCommentsBelowEmptyKeys(document: Document, text: string): void {
  visit(document, {
    Scalar(_, node) {
      const isBelow = node.source === '' && node.range && /^\s*\n/.test(text.slice(node.range[1], node.range[2]));
      if (isBelow && node.comment) Object.assign(node, { commentBefore: node.comment, comment: undefined });
    },
  });
}

function explainSyntax({ code, message }: YAMLError, line: string): string {
  if (code === 'TAB_AS_INDENT') return 'this line is indented with a tab. Use spaces.';
  if (code === 'DUPLICATE_KEY') return 'this key is already set in the same section. Keep one of them.';
  if (code === 'MULTIPLE_DOCS') return 'a second YAML document starts here. Remove the "---" line.';
  if (/^ *```/.test(line)) return 'this is a Markdown fence. Remove the ``` lines.';
  if (/^ *\/[/*]/.test(line)) return 'a comment starts with #, not with // or /*.';
  if (/[\u00a0\u3000]/.test(line)) return 'this line has a no-break or full-width space. Type a plain one.';
  const cure = /[{[].*[\s,[]\$\{/.test(line)
    ? 'Inside { } or [ ], put a reference in quotes: "${NAME}".'
    : 'Check the indentation, and put quotes round text that holds ": " or starts with a symbol.';
  return `this is not valid YAML (${message}). ${cure}`;
}

export function dataOf({ path, document }: YamlFile): unknown {
  try {
    // The round trip refuses an alias that contains itself.
    return JSON.parse(JSON.stringify(document.toJS()));
  } catch (error) {
    const [cause] = messageOf(error).split('\n');
    throw new UserError(`${path}: an alias cannot be followed (${cause}). Put quotes round text that starts with *.`);
  }
}

export function textOf({ document, isJson }: YamlFile): string {
  return isJson ? `${JSON.stringify(document, null, 2)}\n` : document.toString({ lineWidth: 0 });
}

export function yamlAdapter(path: string): Adapter<YamlFile> {
  return {
    async read() {
      const text = await readText(path);
      return text === undefined ? null : parseYamlFile(path, text);
    },
    write: (file) => writeText(path, textOf(file)),
  };
}

interface Entry {
  map: YAMLMap;
  pair: Pair;
}

/** Every entry on the way to a dotted key, outermost first, however the key was split into sections. */
function entriesTo(node: unknown, dotted: string): Entry[] | undefined {
  if (!isMap(node)) return undefined;
  const trails = node.items.flatMap((pair) => {
    const name = String(pair.key);
    const rest = dotted.startsWith(`${name}.`) ? entriesTo(pair.value, dotted.slice(name.length + 1)) : undefined;
    return name === dotted || rest ? [[{ map: node, pair }, ...(rest ?? [])]] : [];
  });
  // `trigger` can be both a value and the section of `trigger.every`; the value is what was asked for.
  return trails.find((trail) => !isMap(trail.at(-1)?.pair.value)) ?? trails[0];
}

/** Where the key starts, or else the nearest section round it that the file has. */
function offsetOf(node: unknown, [part, ...rest]: KeyPath): number | undefined {
  if (part === undefined) return undefined;
  const pair = entriesTo(node, String(part))?.at(-1)?.pair;
  const item = isSeq(node) ? node.items[Number(part)] : undefined;
  const start = pair?.key ?? item;
  return offsetOf(pair?.value ?? item, rest) ?? (isNode(start) ? start.range?.[0] : undefined);
}

export function errorIn({ path, document, lines }: YamlFile, problems: readonly Problem[]): UserError {
  const located = problems.map(({ key, text }) => {
    const offset = offsetOf(document.contents, key);
    const place = offset === undefined ? path : `${path}:${lines.linePos(offset).line}`;
    return [place, spellKey(key), text].filter(Boolean).join(': ');
  });
  return new ConfigError(located.join('\n'), problems);
}

export function setKey(document: Document, key: readonly string[], value: Json | undefined): void {
  const name = key.at(-1) ?? '';
  if (value !== undefined) put(document, sectionAt(document, key.slice(0, -1)), name, value);
  else if (document.hasIn(key)) remove(sectionAt(document, key.slice(0, -1)), name);
}

export function addOwner(document: Document, personId: string): void {
  const root = sectionAt(document, []);
  const owners = root.get('owners', true);
  const listed: Json[] = [(isNode(owners) ? owners.toJS(document) : undefined) ?? []].flat();
  if (listed.includes(personId)) return;
  if (isSeq(owners)) owners.add(document.createNode(personId));
  else put(document, root, 'owners', [...listed, personId]);
}

/** Changes a setting where it stands, dotted or nested. A new one is written dotted. */
export function setSetting(document: Document, key: string, value: Json | undefined): void {
  const settings = sectionAt(document, ['settings']);
  const entry = entriesTo(settings, key)?.at(-1);
  const isSection = isMap(entry?.pair.value);
  if (value === undefined) {
    if (entry && !isSection) remove(entry.map, String(entry.pair.key));
    return;
  }
  if (entry && isSection) unnest(entry);
  put(document, entry?.map ?? settings, entry ? String(entry.pair.key) : key, value);
}

/**
 * Makes room for a value by flattening the section of that name: `trigger: { every: 3 }` becomes `trigger:` and
 * `trigger.every: 3`.
 */
function unnest({ map, pair }: Entry): void {
  if (!isMap(pair.value)) return;
  const children = pair.value.items.map(
    ({ key, value }) => new Pair(withComments(new Scalar(`${pair.key}.${key}`), key), value),
  );
  map.items.splice(map.items.indexOf(pair) + 1, 0, ...children);
}

function sectionAt(document: Document, key: readonly string[]): YAMLMap {
  const root = asSection(document, document.contents);
  document.contents = root;
  return key.reduce((parent, name) => {
    const section = asSection(document, parent.get(name, true));
    parent.set(new Scalar(name), section);
    return section;
  }, root);
}

function asSection(document: Document, node: unknown): YAMLMap {
  const own = isAlias(node) ? document.createNode(node.toJS(document)) : node;
  if (isMap(own) && own.items.length > 0) return own;
  return withComments(new YAMLMap(document.schema), node);
}

function put(document: Document, section: YAMLMap, name: string, value: Json): void {
  const node = document.createNode(value, { flow: Array.isArray(value), aliasDuplicateObjects: false });
  const pair = section.items.find(({ key }) => String(key) === name);
  if (pair) pair.value = withComments(node, pair.value);
  else section.add(new Pair(new Scalar(name), node));
}

/** The comment above a removed key may head the keys below it too, so it stays. */
function remove(section: YAMLMap, name: string): void {
  const index = section.items.findIndex(({ key }) => String(key) === name);
  const [removed] = section.items.splice(index, 1);
  const comment = isScalar(removed?.key) ? removed.key.commentBefore : undefined;
  if (!comment) return;
  const next = section.items[index]?.key;
  if (isScalar(next)) next.commentBefore = [comment, next.commentBefore].filter(Boolean).join('\n');
  else section.comment = [comment, section.comment].filter(Boolean).join('\n');
}

function withComments<T extends object>(node: T, old: unknown): T {
  if (!isNode(old)) return node;
  const { comment, commentBefore, spaceBefore } = old;
  return Object.assign(node, { comment, commentBefore, spaceBefore }, isAlias(old) ? {} : { anchor: old.anchor });
}
