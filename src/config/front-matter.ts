// A Markdown file that opens with YAML between two "---" lines, as people write them for other tools too.
import { isNode } from 'yaml';
import { messageOf, UserError } from '../util/errors.ts';
import type { Json } from '../util/json.ts';
import { dataOf, parseYamlFile } from './document.ts';
import type { ValueType } from './settings/value-types.ts';

interface FrontMatter {
  body: string;
  /** Finds a field however it is cased or dashed. What `read` throws is given the file and the line. */
  field<Value>(name: string, read: (raw: unknown) => Value): Value | undefined;
}

/** People write descriptions with colons in them, and `tools: *`, neither of which is YAML until it is quoted. */
function quoteLooseValues(frontMatter: string): string {
  return frontMatter.replace(
    /^(description|argument-hint|tools|allowed-tools|disallowedTools):[ \t]+([^\s"'|>].*)$(?!\n[ \t]+\S)/gim,
    (line, key, value) => {
      const isProse = !/tools$/i.test(key);
      if (!isProse && value.startsWith('[')) return line;
      return `${key}: ${JSON.stringify(isProse ? value : value.replace(/\s#.*/, ''))}`;
    },
  );
}

/** Reads a field as a setting of this type would be read. */
export function asType<Value extends Json>(type: ValueType<Value>): (raw: unknown) => Value {
  return (raw) => {
    const value = type.parse(raw);
    if (value === undefined) throw new UserError(`expected ${type.expects.en}.`);
    return value;
  };
}

const loosely = (key: string): string => key.replace(/[-_]/g, '').toLowerCase();

/** Throws a `UserError` that names the file and the line. `kind` is such as "an agent file". */
export function parseFrontMatter(kind: string, path: string, content: string): FrontMatter {
  const normal = content.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const match = /^(\s*)---[ \t]*(\n(?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(normal);
  if (!match) throw new UserError(`${path}:1: ${kind} starts with front matter between two "---" lines.`);
  const source = parseYamlFile(path, `${match[1]}${quoteLooseValues(match[2] ?? '')}`);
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
