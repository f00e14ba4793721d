import type { Address } from '../../chat.ts';
import type { Models } from '../../model/model.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { shorten } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { valueTexts } from './texts.ts';
import type { ValueType } from './value-types.ts';

/** Weakest first. */
export const layers = ['global', 'platform', 'type', 'place', 'session'] as const;
export type Layer = (typeof layers)[number];

/** A session, as far as settings care. */
export interface Target {
  id: string;
  parentId?: string;
  address: Address;
}

interface Surroundings {
  models: Models;
  /** The model that a short name stands for. */
  unalias(name: string): string;
  configDir: string;
  layer: Layer;
  /** Absent for the config file. */
  target?: Target;
  /** Whether an owner is the one who sets it. */
  byOwner: boolean;
}

/** The one declaration of a setting. Validation, commands, the console and the reference docs derive from it. */
export interface Setting<Value extends Json = Json> {
  key: string;
  type: ValueType<Value>;
  default: Value;
  /** For the reference, where the default depends on the machine. */
  defaultIs?: string;
  /** For a default that depends on where the session is. */
  defaultAt?(address: Address): Value | undefined;
  /** A subtask follows its parent in those that apply to `all` or to `subtasks`, unless it has a value of its own. */
  appliesTo: 'all' | 'chats' | 'groups' | 'subtasks';
  /** A subtask does not follow its parent, but keeps the value that it was created with. */
  fixedAtCreation?: boolean;
  /** What a change does not reach, for the answer that confirms it. */
  leavesOut?: Text;
  /** Who may change it. Default: the owner. */
  level?: 0 | 1 | 2;
  /** The config may not spell it as a word, as a chat may. */
  booleanInConfig?: boolean;
  help: Text;
  /** What an empty value means. */
  unset?: Text;
  /** Committed with a change, for each subtask and workflow under it, so that a deadline can be set again. */
  changed?(session: Target & { kind: string }): Change[];
  /** Spells out a value that was given in short. */
  expand?(value: Value, surroundings: Surroundings): Value;
  /** Throws a `UserError` for a well-formed value that cannot be used here. */
  check?(value: Value, surroundings: Surroundings): void;
}

export function parseSetting(setting: Setting, raw: unknown, surroundings: Surroundings): Json {
  const value = setting.type.parse(raw);
  if (value === undefined) {
    throw new UserError(valueTexts.wrong(setting.key, setting.type.expects, shorten(JSON.stringify(raw), 60)));
  }
  const whole = setting.expand?.(value, surroundings) ?? value;
  setting.check?.(whole, surroundings);
  return whole;
}

/** Whether a child takes this setting from its parent as it stands at the time. */
export function followsParent(setting: Setting, child: Target): boolean {
  return appliesTo(setting, child) && !setting.fixedAtCreation;
}

export function appliesTo(setting: Setting, target: Target): boolean {
  if (setting.appliesTo === 'all') return true;
  if (target.parentId) return setting.appliesTo === 'subtasks';
  return setting.appliesTo === 'chats' || (setting.appliesTo === 'groups' && target.address.type === 'group');
}
