import { delegationEdits, delegationOf, delegations } from '../../authority/delegation.ts';
import { idleRules } from '../../authority/rules.ts';
import type { AuthorityConfig } from '../../config/config.ts';
import { escapeReferences } from '../../config/env.ts';
import type { Edit } from '../../config/platform-setups.ts';
import type { Core } from '../../core.ts';
import { failure } from '../../setup/finding.ts';
import type { Text } from '../../util/text.ts';
import { FieldError, type Item, type Part, type Plan, removalOf, type Values } from './item.ts';
import type { Field } from './shapes.ts';

const texts = {
  owners: { en: 'Owners', zh: '主人' },
  ownersHint: { en: 'One to a line. /whoami shows a person their id.', zh: '每行一个。发送 /whoami 可查看自己的 ID。' },
  deny: { en: 'Denied to everyone', zh: '对所有人禁用' },
  allow: { en: 'Allowed without confirmation', zh: '无需确认即可使用' },
  patterns: {
    en: 'One tool, command or setting to a line. * stands for anything.',
    zh: '每行一个工具、命令或设置，* 可匹配任意内容。',
  },
  none: { en: 'None', zh: '无' },
  delegation: { en: 'Who may start subtasks', zh: '谁可以派出子任务' },
  newRule: { en: 'A rule for a tool, command or setting', zh: '为工具、命令或设置添加规则' },
  capability: { en: 'Tool, command or setting', zh: '工具、命令或设置' },
  level: { en: 'Who may use it', zh: '谁可以使用' },
  confirm: { en: "The owner's confirmation", zh: '主人确认' },
  usual: { en: 'As it is by default', zh: '保持默认' },
  emptyRule: { en: 'Choose a level, or whether it is confirmed.', zh: '请选择等级，或选择是否需要确认。' },
  exists: { en: 'This has a rule already. Edit it above.', zh: '这一项已有规则，请在上方编辑。' },
};

const levels: Record<string, Text> = {
  0: { en: 'Everyone', zh: '所有人' },
  1: { en: 'Level 1 and above', zh: '1 级及以上' },
  2: { en: 'Level 2', zh: '2 级' },
  owner: { en: 'Only the owner', zh: '仅主人' },
};
const confirmations: Record<string, Text> = {
  true: { en: 'Needed', zh: '需要' },
  false: { en: 'Not needed', zh: '不需要' },
};
const delegationNames: Record<keyof typeof delegations, Text> = {
  owner: { en: delegations.owner.label, zh: '仅主人' },
  members: { en: delegations.members.label, zh: '任何成员，需主人批准' },
  trusted: { en: delegations.trusted.label, zh: '受信任的人可自行派出' },
  custom: { en: delegations.custom.label, zh: '按配置中自己的规则' },
};

/** A rule that matches nothing fails its trial, since the owner would believe that it protects something. */
function checked(core: Core, set: Edit[]): Plan {
  return {
    set,
    async check() {
      const known = idleRules(core);
      const config = { ...core.config, values: await core.config.preview({ set }) };
      return idleRules({ ...core, config }).flatMap((warning) => (known.includes(warning) ? [] : failure(warning)));
    },
  };
}

function listItem(
  core: Core,
  key: string[],
  listed: readonly string[],
  field: Pick<Field, 'label' | 'hint' | 'example'>,
): Item {
  return {
    id: key.join('.'),
    title: field.label,
    detail: listed.join(', ') || texts.none,
    fields: [{ ...field, key: 'list', kind: 'lines', value: listed.join('\n'), optional: true }],
    // A comma within braces is part of a pattern.
    plan: ({ list = '' }) =>
      checked(core, [{ key, value: escapeReferences(list.match(/(?:\{[^}]*\}|[^\s,，])+/g) ?? []) }]),
  };
}

type Threshold = AuthorityConfig['thresholds'][string];

function ruleFields({ level, confirm }: Partial<Threshold> = {}): Field[] {
  const choice = (key: string, label: Text, names: Record<string, Text>, value: unknown = ''): Field => ({
    key,
    label,
    choices: [['', texts.usual], ...Object.entries(names)],
    value: String(value),
    optional: true,
  });
  return [choice('level', texts.level, levels, level), choice('confirm', texts.confirm, confirmations, confirm)];
}

const ruleKey = (capability: string): string[] => ['authority', 'thresholds', capability];

function rulePlan(core: Core, capability: string, { level, confirm }: Values): Plan {
  if (!level && !confirm) throw new FieldError('level', texts.emptyRule);
  const value = {
    ...(level && { level: level === 'owner' ? level : Number(level) }),
    ...(confirm && { confirm: confirm === 'true' }),
  };
  return checked(core, [{ key: ruleKey(capability), value }]);
}

function delegationItem({ config }: Core): Item {
  const current = delegationOf(config.values);
  const choices = Object.entries(delegationNames).filter(([name]) => name !== 'custom' || name === current);
  return {
    id: 'delegation',
    title: texts.delegation,
    detail: delegationNames[current],
    fields: [{ key: 'who', label: texts.delegation, choices, value: current }],
    plan: ({ who }) => ({ set: delegationEdits(config.values, who as typeof current) }),
  };
}

export const authority: Part = (core) => {
  const { owners, authority: rules } = core.config.values;
  const patterns = { hint: texts.patterns, example: 'tool:bash' };
  return [
    listItem(core, ['owners'], owners, { label: texts.owners, hint: texts.ownersHint, example: 'telegram:1001' }),
    delegationItem(core),
    listItem(core, ['authority', 'deny'], rules.deny, { ...patterns, label: texts.deny }),
    listItem(core, ['authority', 'restrictedPolicy', 'allow'], rules.restrictedPolicy.allow, {
      ...patterns,
      label: texts.allow,
    }),
    ...Object.entries(rules.thresholds).map(
      ([capability, rule]): Item => ({
        id: `rule/${capability}`,
        title: capability,
        detail: levels[rule.level ?? ''],
        fields: ruleFields(rule),
        plan: (values) => rulePlan(core, capability, values),
        remove: removalOf(core.config, ruleKey(capability)),
      }),
    ),
    {
      id: 'new/rule',
      isNew: true,
      title: texts.newRule,
      fields: [{ key: 'capability', label: texts.capability, example: 'command:clear' }, ...ruleFields()],
      plan({ capability = '', ...values }) {
        if (Object.hasOwn(rules.thresholds, capability)) throw new FieldError('capability', texts.exists);
        return rulePlan(core, capability, values);
      },
    },
  ];
};
