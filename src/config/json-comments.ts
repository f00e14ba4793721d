// Editors' MCP settings and many READMEs are JSON with comments. YAML reads JSON and its trailing commas, but not those.
import { createRequire } from 'node:module';
import type * as Jsonc from 'jsonc-parser';
import { Lexer } from 'yaml';

/** YAML's lexer gives these as tokens, although they are not in the text. */
const markers = ['\x02', '\x18', '\x1f'];

/** Where the first bracket from `from` opens that is not inside a text or a comment. */
function nextOpening(text: string, from: number): number | undefined {
  let offset = 0;
  for (const token of new Lexer().lex(text)) {
    if (offset >= from && (token === '{' || token === '[')) return offset;
    if (!markers.includes(token)) offset += token.length;
  }
  return undefined;
}

/** Rewrites the comments in and before the JSON value that `text` begins with. Anything else is left as it is. */
function withValueRewritten(text: string): string {
  const { parseTree, visit }: typeof Jsonc = createRequire(import.meta.url)('jsonc-parser');
  const errors: Jsonc.ParseError[] = [];
  const value = parseTree(text, errors, { allowTrailingComma: true });
  const end = value ? value.offset + value.length : 0;
  if (errors.some(({ offset }) => offset < end)) return text;
  let rewritten = text;
  visit(text.slice(0, end), {
    onComment(offset, length) {
      const comment = text.slice(offset, offset + length);
      const asYaml = comment.startsWith('//') ? ` #${comment.slice(2)}` : comment.replace(/./g, ' ');
      rewritten = rewritten.slice(0, offset) + asYaml + rewritten.slice(offset + length);
    },
  });
  return rewritten;
}

/** Turns the line comments in a YAML text's JSON into YAML's, and blanks the block comments. No line moves. */
export function withYamlComments(text: string): string {
  if (!/(?<!:)\/[/*]/.test(text)) return text;
  let result = /^\s*\/[/*]/.test(text) ? withValueRewritten(text) : text;
  for (let at = nextOpening(result, 0); at !== undefined; at = nextOpening(result, at + 1))
    result = result.slice(0, at) + withValueRewritten(result.slice(at));
  return result;
}
