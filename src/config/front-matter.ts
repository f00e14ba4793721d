// A Markdown file that opens with YAML between two "---" lines, as people write them for other tools too.
import { isNode, parseDocument } from 'yaml';
import { messageOf, UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { dataOf, parseYamlFile } from './document.ts';
import type { ValueType } from './settings/value-types.ts';

interface FrontMatter {
  body: string;
  /** Finds a field however it is cased or dashed. What `read` throws is given the file and the line. */
  field<Value>(name: string, read: (raw: unknown) => Value): Value | undefined;
}

/** The YAML library's time grows with the square of the number of keys, and nothing else runs meanwhile. */
const longestFrontMatter = 20_000;

const loosely = (key: string): string => key.replace(/[-_]/g, '').toLowerCase();

/** Fields of agents and skills, ours and other tools'. One of these always ends the field before it. */
const knownKeys = new Set(
  `name description tools allowedtools disallowedtools agents model effort maxturns permissionmode isolation settings
  disablemodelinvocation argumenthint color license metadata skills hooks mcpservers`.split(/\s+/),
);
/** These open the lines of an example within a description. */
const exampleKey = /^(user|assistant|context|commentary|examples?\d*)$/;
const proseKey = /^(description|argumenthint)$/;
const fieldStart = /^([A-Za-z][\w-]*)[^\S\n]*(?::(?!\/\/)|：)[^\S\n]*/;

const keyOf = (line: string): string => loosely(fieldStart.exec(line)?.[1] ?? '');

/** Each field with the lines that continue it. A description may run on without being indented. */
function splitFields(frontMatter: string): string[] {
  const fields: string[] = [];
  let runsOn = false;
  let inDescription = false;
  for (const line of frontMatter.split('\n')) {
    const key = keyOf(line);
    const isProse: boolean = inDescription && (exampleKey.test(key) || (runsOn && !knownKeys.has(key)));
    const starts: boolean = fields.length === 0 || (key !== '' && !isProse);
    if (starts) inDescription = key === 'description';
    runsOn = !starts && (runsOn || /^[^\s#]/.test(line));
    fields.push(starts ? line : `${fields.pop()}\n${line}`);
  }
  return fields;
}

/**
 * People write values that are not YAML until they are quoted, such as `tools: *` or a description with colons in it.
 * The field keeps its number of lines, so that errors name the right one.
 */
function quoteIfLoose(written: string): string {
  const field = written.replace(fieldStart, '$1: ');
  const key = keyOf(field);
  const value = field.replace(fieldStart, '').replace(/\n#.*/g, '').trim();
  const lines = field.split('\n');
  const isYaml = parseDocument(field, { prettyErrors: false }).errors.length === 0 && !lines.slice(1).some(keyOf);
  // As YAML, prose would end at a "#", and a leading "*" or "[" would make it something other than text.
  const isMisread = proseKey.test(key) ? /^[^"'|>]/.test(value) : /^[*@!]/.test(value);
  // A field that was indented by mistake may be a limit, so it must not vanish into the text above it.
  const hidesField = lines.slice(1).some((line) => knownKeys.has(keyOf(line.trim())));
  if (!key || hidesField || (isYaml && !isMisread)) return field;
  const text = proseKey.test(key)
    ? value.replace(/^[|>][+-]?\s*\n/, '').replace(/^(["'])(.*)\1$/s, '$2')
    : value.replace(/\s#.*/g, '');
  return `${fieldStart.exec(field)?.[1]}: ${JSON.stringify(text)}${'\n'.repeat(lines.length - 1)}`;
}

function asYaml(frontMatter: string): string {
  const spaced = frontMatter.replace(/^[\t\u00a0\u3000 ]+/gm, (indent) => indent.replace(/[^ ]/g, '  '));
  const margin = /^ *(?=\S)/m.exec(spaced)?.[0] ?? '';
  return splitFields(spaced.replaceAll(`\n${margin}`, '\n'))
    .map(quoteIfLoose)
    .join('\n');
}

/** Reads a field as a setting of this type would be read. */
export function asType<Value extends Json>(type: ValueType<Value>): (raw: unknown) => Value {
  return (raw) => {
    const value = type.parse(raw);
    if (value === undefined) throw new UserError(`expected ${type.expects.en}.`);
    return value;
  };
}

/** Throws a `UserError` that names the file and the line. `kind` is such as "an agent file". */
export function parseFrontMatter(kind: string, path: string, content: string): FrontMatter {
  const normal = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const match = /^(\s*(?:<!--[^>]*-->\s*)?)-{3,}[^\S\n]*(\n(?:[^\n]*\n)*?)-{3,}[^\S\n]*(?:\n|$)/.exec(normal);
  if (!match) throw new UserError(`${path}:1: ${kind} starts with front matter between two "---" lines.`);
  if (match[0].length > longestFrontMatter)
    throw new UserError(
      `${path}:2: the front matter has over ${longestFrontMatter} characters. Move long text below it.`,
    );
  const source = parseYamlFile(path, `${match[1]?.replace(/[^\n]/g, '')}${asYaml(match[2] ?? '')}`);
  const data = dataOf(source) ?? {};
  if (data.constructor !== Object) throw new UserError(`${path}:2: expected lines such as "name: reviewer".`);

  return {
    body: normal.slice(match[0].length).trim(),
    field(name, read) {
      const [key = name, raw] = Object.entries(data).find(([key]) => loosely(key) === loosely(name)) ?? [];
      try {
        return raw === undefined || raw === null ? undefined : read(raw);
      } catch (error) {
        const node = source.document.get(key, true);
        const { line } = source.lines.linePos((isNode(node) && node.range?.[0]) || 0);
        throw new UserError(`${path}:${line}: ${key}: ${messageOf(error)}`);
      }
    },
  };
}
