// What each part of set-up provides: its forms, and what filling one in would do.
import type { ConfigFile } from '../../config/config.ts';
import type { Edit } from '../../config/platform-setups.ts';
import type { Core } from '../../core.ts';
import type { Check, Finding } from '../../setup/finding.ts';
import type { NewSecrets } from '../../setup/secrets.ts';
import { addressIn } from '../../setup/typed.ts';
import type { Awaitable } from '../../util/async.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import type { Field, Form } from './shapes.ts';

const texts = {
  notAnAddress: {
    en: 'Write an address that starts with http:// or https://.',
    zh: '请填写以 http:// 或 https:// 开头的地址。',
  },
  badName: {
    en: 'Use up to 60 letters, digits, dashes and underscores, with no space.',
    zh: '请使用字母、数字、连字符或下划线，不含空格，最多 60 个字符。',
  },
  taken: (name: string): Text => ({
    en: `"${name}" is taken. Choose another name.`,
    zh: `“${name}”已被占用，请换一个名称。`,
  }),
  name: { en: 'Name', zh: '名称' },
  kept: { en: 'Saved. Leave it empty to keep it.', zh: '已保存。留空则保持不变。' },
  hidden: { en: 'It is kept in .env, and never shown again.', zh: '保存在 .env 中，之后不再显示。' },
  again: { en: 'Enter it again, since it would now go somewhere else.', zh: '连接目标变了，请重新填写。' },
  yes: { en: 'Yes', zh: '是' },
  no: { en: 'No', zh: '否' },
};

/** By the key of each field. One that was left empty is absent. */
export type Values = Partial<Record<string, string>>;

/** Nothing is written until `check` has passed. */
export interface Plan {
  check?: Check;
  set?: Edit[];
  /** For what is not a key of the config. */
  write?(): Promise<Finding[]> | Promise<void>;
}

export interface Item extends Form {
  /** Its place in the config. The variables that only it refers to are its own to replace and remove. */
  key?: readonly string[];
  plan(values: Values, secrets: NewSecrets): Awaitable<Plan>;
  remove?(): Awaitable<Plan>;
}

export type Part = (core: Core) => Awaitable<Item[]>;

export class FieldError extends UserError {
  readonly field: string;
  readonly suggestions?: string[];

  constructor(field: string, text: Text | string, suggestions?: string[]) {
    super(text);
    this.field = field;
    this.suggestions = suggestions;
  }
}

/** What only the environment provides cannot be removed from the file. */
export function removalOf(config: ConfigFile, key: readonly string[]): Item['remove'] {
  return config.has(key) ? () => ({ set: [{ key }] }) : undefined;
}

export const nameField = (example: string): Field => ({ key: 'name', label: texts.name, example });

export function secretField(key: string, label: Text, isSaved: boolean): Field {
  return { key, label, kind: 'secret', optional: isSaved, hint: isSaved ? texts.kept : texts.hidden };
}

export function yesOrNo(key: string, label: Text, isOn: boolean): Field {
  return {
    key,
    label,
    value: isOn ? 'yes' : 'no',
    choices: [
      ['yes', texts.yes],
      ['no', texts.no],
    ],
  };
}

/** A saved secret is only ever sent to the address that it was given for. */
export const secretNeededAgain = (field: string): FieldError => new FieldError(field, texts.again);

export function addressAt(values: Values, field: string): string {
  const address = addressIn(values[field] ?? '');
  if (!address) throw new FieldError(field, texts.notAnAddress);
  return address;
}

/** The name is safe as that of a file, and as a key of the config. */
export function newName(name: string | undefined, taken: readonly string[], field = 'name'): string {
  if (!name || !/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,59}$/u.test(name)) throw new FieldError(field, texts.badName);
  if (taken.some((each) => each.toLowerCase() === name.toLowerCase())) throw new FieldError(field, texts.taken(name));
  return name;
}
