// Writes docs/reference.md from the features' declarations.
import * as z from 'zod';
import { showValue } from '../../../src/authority/setting-changes/change.ts';
import type { Setting } from '../../../src/config/settings/setting.ts';
import type { Core } from '../../../src/core.ts';
import type { Command } from '../../../src/feature.ts';
import { allCommands } from '../../../src/feature.ts';
import { permissionOfCommand } from '../../../src/gateway/commands/run.ts';
import { newChat } from '../../../src/session/records.ts';
import type { Tool } from '../../../src/session/tool.ts';
import { allTools } from '../../../src/session/toolbox.ts';

const code = (text: string) => `\`${text}\``;
const prose = (text: string) => text.replace(/[<*]/g, '\\$&');
const needs = { safe: 'anyone', sensitive: 'level 1', restricted: 'level 2', dangerous: 'owner', owner: 'owner' };

function table(heads: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(heads), `|${'---|'.repeat(heads.length)}`, ...rows.map(line)].join('\n');
}

function commandRow(command: Command): string[] {
  const [inDm, inGroup] = (['dm', 'group'] as const).map(
    (type) => needs[permissionOfCommand(command, newChat({ platform: '', type, chat: '' }, '', 0)).risk ?? 'dangerous'],
  );
  const { name, usage, help } = command;
  return [
    code(`/${name}${usage ? ` ${usage}` : ''}`),
    prose(help.en),
    inDm === inGroup ? inDm : `${inDm} in a DM, ${inGroup} in a group`,
  ];
}

function settingRow(setting: Setting): string[] {
  const { key, type, appliesTo, level, help } = setting;
  const shown = setting.defaultIs ? `(${setting.defaultIs})` : showValue(setting, setting.default).en;
  const who = level === undefined ? 'owner' : `level ${level}`;
  return [
    code(key),
    prose(help.en),
    prose(type.expects.en),
    shown.startsWith('(') ? shown : code(shown),
    appliesTo,
    who,
  ];
}

function toolRow({ name, input, risk = 'dangerous', riskOf, readOnly }: Tool): string[] {
  const { properties = {}, required = [] } = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
  const fields = Object.keys(properties).map((field) => code(required.includes(field) ? field : `${field}?`));
  return [code(name), fields.join(', '), riskOf ? `${risk}, or more for some calls` : risk, readOnly ? 'yes' : ''];
}

export function reference(core: Core): string {
  const settings = core.settings.declared.toSorted((a, b) => a.key.localeCompare(b.key, 'en'));
  return `# Commands, settings and tools

Generated from the declarations in the code. To bring it up to date, run \`npm run reference\`.
[Who can do what](permissions.md) explains levels and risks, and how to change them.

## Commands

\`/session.set\`, \`/session set\` and \`/session_set\` are the same. A command that changes a setting or does a tool's work also needs the right to that setting or tool.

${table(['Command', 'What it does', 'Who'], allCommands(core).map(commandRow))}

## Settings

Set them under \`settings\` in the config, or with \`/session.set [--at LAYER] KEY VALUE\`. A later layer overrides an earlier one, and a change needs the rights to both the setting and the layer. A subtask [follows its parent's settings](subtasks.md#settings), except for a few that it keeps from its creation.

${table(
  ['Layer', 'Reaches', 'Who'],
  [
    ['`global`', 'everything; it is the config file', 'owner'],
    ['`platform`', 'every chat on this platform', 'owner'],
    ['`type`', "this platform's DMs, or its groups", 'owner'],
    ['`place`', 'this group with its topics, or this server', 'level 2'],
    ['`session`', 'this chat; the default', 'anyone'],
  ],
)}

${table(['Key', 'Meaning', 'Takes', 'Default', 'Applies to', 'Who'], settings.map(settingRow))}

## Tools

Only read-only tools run when \`permissionMode\` is \`plan\`.

${table(['Tool', 'Arguments', 'Risk', 'Read-only'], allTools(core.features).map(toolRow))}
`;
}
