import type { Address } from '../../chat.ts';
import type { Models } from '../../model/model.ts';
import type { Change } from '../../store/store.ts';
import type { Json } from '../../util/json.ts';
import type { Text } from '../../util/text.ts';
import type { ValueType } from './value-types.ts';

/** The levels at which a setting can be set. A later one overrides an earlier one. */
export const layers = ['global', 'platform', 'type', 'place', 'session'] as const;
export type Layer = (typeof layers)[number];

/** The part of a session that decides which settings apply to it. */
export interface Target {
  id: string;
  parentId?: string;
  address: Address;
}

interface SettingContext {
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
  /** For a default that Errand finds out, given the session's other settings. It is never copied to a subtask. */
  learned?(get: <Other extends Json>(setting: Setting<Other>) => Other, models: Models): Value | undefined;
  /** A subtask follows its parent in those that apply to `all` or to `subtasks`, unless it has a value of its own. */
  appliesTo: 'all' | 'chats' | 'groups' | 'subtasks';
  /** A subtask does not follow its parent, but keeps the value that it was created with. */
  fixedAtCreation?: boolean;
  /** Says what a change does not affect. It is added to the reply that confirms the change. */
  leavesOut?: Text;
  /** Who may change it. Default: the owner. */
  level?: 0 | 1 | 2;
  /** In the config file it must be `true` or `false`, although a chat may also say "on" or "yes". */
  booleanInConfig?: boolean;
  help: Text;
  /** What an empty value means. */
  unset?: Text;
  /** Committed with a change, for each subtask and workflow under it, so that a deadline can be set again. */
  changed?(session: Target & { kind: string }): Change[];
  /** Expands a short form, such as a model alias. */
  expand?(value: Value, context: SettingContext): Value;
  /** Throws a `UserError` for a well-formed value that cannot be used here. */
  check?(value: Value, context: SettingContext): void;
  /** Like `check`, but may ask a service, so it is left out for the config file. */
  verify?(value: Value, models: Models): Promise<unknown>;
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
