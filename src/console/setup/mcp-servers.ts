import type { ConfigFile } from '../../config/config.ts';
import { resolveFrom } from '../../config/location.ts';
import type { McpEntry } from '../../config/mcp-servers.ts';
import type { Edit } from '../../config/platform-setups.ts';
import { risks } from '../../config/risks.ts';
import { problemWith } from '../../features/mcp/entries.ts';
import { findingsOf } from '../../setup/finding.ts';
import type { NewSecrets } from '../../setup/secrets.ts';
import { tryMcpServer } from '../../setup/services.ts';
import type { Json } from '../../util/json.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { type Item, nameField, newName, type Part, type Plan, removalOf, secretField, yesOrNo } from './item.ts';
import { serversIn, withoutSecrets } from './mcp-snippet.ts';
import type { Field } from './shapes.ts';

const texts = {
  add: { en: "Paste a README's JSON", zh: '粘贴 README 中的 JSON' },
  json: { en: "The server's JSON", zh: '服务器的 JSON' },
  jsonHint: {
    en: 'As written for any client. Its command is run on this machine to try it, and its keys are moved to .env.',
    zh: '为任何客户端写的都可以。测试时会在本机运行其中的命令，密钥会移到 .env。',
  },
  nameHint: { en: 'Only if the JSON names none, or to rename it.', zh: '仅在 JSON 中没有名称或想改名时填写。' },
  risk: { en: 'Who may use its tools', zh: '谁可以使用它的工具' },
  usualRisk: { en: "Errand's default", zh: 'Errand 的默认规则' },
  isOn: { en: 'Turned on', zh: '启用' },
  off: { en: 'Turned off', zh: '已停用' },
};

const riskNames: Record<(typeof risks)[number], Text> = {
  safe: { en: 'Everyone', zh: '所有人' },
  sensitive: { en: 'Level 1 and above', zh: '1 级及以上' },
  restricted: { en: 'Level 2', zh: '2 级' },
  dangerous: { en: "Level 2, with the owner's confirmation", zh: '2 级，且需主人确认' },
  owner: { en: 'Only the owner', zh: '仅主人' },
};

function riskField(value = ''): Field {
  const choices = [['', texts.usualRisk] as const, ...risks.map((risk) => [risk, riskNames[risk]] as const)];
  return { key: 'risk', label: texts.risk, choices, value, optional: true };
}

function tried(config: ConfigFile, ids: readonly string[], set: Edit[], { env }: NewSecrets): Plan {
  return {
    set,
    async check() {
      const drafted = { ...config, values: await config.preview({ set, env }) };
      return (await Promise.all(ids.map((id) => findingsOf(() => tryMcpServer(drafted, id))))).flat();
    },
  };
}

/** Arguments and paths are left out, since nothing tells which of them are secrets. */
const whereIs = (server: McpEntry): string | undefined =>
  'url' in server ? new URL(server.url).origin : 'command' in server ? server.command : undefined;

function present(config: ConfigFile, id: string, server: McpEntry): Item {
  const key = ['mcpServers', id];
  const shown = { id, key, title: id, remove: removalOf(config, key) };
  if ('problems' in server) return { ...shown, problem: problemWith(config, id, server), fields: [], plan: () => ({}) };
  const [part, values] = 'url' in server ? ['headers', server.headers] : ['env', server.env];
  const names = Object.keys(values).filter((name) => config.has([...key, part, name]));
  // A header's value may have a space in it, as "Bearer …" does, which a secret's field refuses.
  const schemeOf = (name: string): string => /^(Bearer|Basic|Token) /i.exec(values[name] ?? '')?.[0] ?? '';
  const fields = [
    ...names.map((name) => secretField(`${part}.${name}`, inBoth(`${name} ${schemeOf(name)}`.trim()), true)),
    riskField(server.risk),
    yesOrNo('isOn', texts.isOn, !server.disabled),
  ];
  return {
    ...shown,
    detail: server.disabled ? texts.off : whereIs(server),
    fields: config.has(key) ? fields : [],
    plan(typed, secrets) {
      const replaced = names.flatMap((name) => {
        const secret = typed[`${part}.${name}`];
        return secret
          ? { key: [...key, part, name], value: secrets.keep(`MCP_${id}_${name}`, schemeOf(name) + secret) }
          : [];
      });
      const isOn = typed.isOn === 'yes';
      const set = [
        ...replaced,
        { key: [...key, 'risk'], value: typed.risk || undefined },
        ...['enabled', 'isActive'].map((other) => ({ key: [...key, other] })),
        { key: [...key, 'disabled'], value: isOn ? undefined : true },
      ];
      return tried(config, isOn && (replaced.length > 0 || server.disabled) ? [id] : [], set, secrets);
    },
  };
}

const example = '{\n  "mcpServers": {\n    "notes": { "command": "node", "args": ["/srv/notes/server.js"] }\n  }\n}';

export const mcpServers: Part = ({ config }) => [
  ...Object.entries(config.values.mcpServers).map(([id, server]) => present(config, id, server)),
  {
    id: 'new/json',
    isNew: true,
    title: texts.add,
    fields: [
      { key: 'json', label: texts.json, kind: 'lines', hint: texts.jsonHint, example },
      { ...nameField(''), hint: texts.nameHint, optional: true },
      riskField(),
    ],
    plan({ json = '', name, risk }, secrets) {
      const pasted = serversIn(json, resolveFrom(config.dir, '.'));
      const taken = Object.keys(config.values.mcpServers);
      const servers = pasted.map(([own, entry]): [string, Json] => {
        const id = newName(
          (pasted.length === 1 && name) || own.replace(/[^\p{L}\p{N}_]+/gu, '-').replace(/^-/, ''),
          taken,
        );
        taken.push(id);
        return [id, { ...Object(withoutSecrets(id, entry, secrets)), ...(risk && { risk }) }];
      });
      const set = servers.map(([id, value]) => ({ key: ['mcpServers', id], value }));
      return tried(
        config,
        servers.map(([id]) => id),
        set,
        secrets,
      );
    },
  },
];
