// Reads the JSON that a server's README gives for some other client, and takes the secrets out of it.
import { parseDocument } from 'yaml';
import { isSection } from '../../config/document.ts';
import { mapTexts } from '../../config/env.ts';
import { withOwnMcpSpellings } from '../../config/mcp-spellings.ts';
import { secretsInServer } from '../../config/secrets.ts';
import type { NewSecrets } from '../../setup/secrets.ts';
import type { Json } from '../../util/json.ts';
import type { Text } from '../../util/text.ts';
import { FieldError } from './item.ts';

const texts = {
  notJson: (line: number): Text => ({
    en: `This is not whole JSON. Look at line ${line}, for a missing comma, quote or bracket.`,
    zh: `这不是完整的 JSON。请检查第 ${line} 行是否缺少逗号、引号或括号。`,
  }),
  noServer: {
    en: 'There is no server in it. Paste the part that has a "command" or a "url".',
    zh: '其中没有服务器。请粘贴含有 “command” 或 “url” 的那一段。',
  },
  placeholder: (place: string): Text => ({
    en: `${place} is still the README's placeholder. Put your own value there.`,
    zh: `${place} 仍是 README 里的占位符，请换成你自己的值。`,
  }),
};

const placeholder = /<[a-z][\w -]*>|\byour[-_ ][\w -]*(key|token|secret|password)|(key|token)[-_ ]here\b/i;

/** YAML reads JSON, and forgives the trailing commas and bare keys that READMEs have. */
function parseLoosely(pasted: string): unknown {
  const bare = pasted
    .replace(/^\s*```.*$/gm, '')
    .replace(/"(?:[^"\\\n]|\\.)*"|(?<=^|[\s,{[])(\/\/.*|\/\*[\s\S]*?\*\/)/gm, (whole, comment) =>
      comment ? whole.replace(/.+/g, '') : whole,
    )
    .replaceAll('\t', ' ');
  const document = parseDocument(/^\s*"/.test(bare) ? `{${bare}\n}` : bare);
  const [error] = document.errors;
  if (error) throw new FieldError('json', texts.notJson(error.linePos?.[0].line ?? 1));
  return document.toJS();
}

/** By name. An entry that was pasted without its name is under the empty one. */
export function serversIn(pasted: string, home: string): [name: string, entry: Json][] {
  const data = parseLoosely(pasted);
  // VS Code would prompt for this value.
  const [prompt] = /\$\{input:[^}]*\}/.exec(pasted) ?? [];
  if (prompt) throw new FieldError('json', texts.placeholder(prompt));
  const found = [data, { mcpServers: { '': data } }, { mcpServers: data }].map((each) => {
    const { mcpServers } = Object(withOwnMcpSpellings(each, home));
    const entries = Object.entries(isSection(mcpServers) ? mcpServers : {});
    return entries.some(([, entry]) => isSection(entry) && (entry.command || entry.url)) ? entries : undefined;
  });
  const servers = found.find(Boolean);
  if (!servers) throw new FieldError('json', texts.noServer);
  return servers as [string, Json][];
}

/** Any variable or header may be a secret whatever it is called, so all of them go to `.env`. */
export function withoutSecrets(name: string, entry: Json, secrets: NewSecrets): Json {
  const known = secretsInServer(entry);
  return mapTexts(entry, (text, [part, ...rest]) => {
    if (part !== 'description' && placeholder.test(text))
      throw new FieldError('json', texts.placeholder([part, ...rest].join('.')));
    if ((part === 'env' || part === 'headers') && text && !text.includes('${'))
      return secrets.keep(`MCP_${name}_${rest.join('_')}`, text);
    return secrets.keepWithin(text, `MCP_${name}_SECRET`, known);
  }) as Json;
}
