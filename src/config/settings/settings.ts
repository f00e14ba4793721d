// Resolves each setting through its layers. The global layer lives in the config file, and the other four in the store.
import { addressKey, placeOf } from '../../chat.ts';
import type { Models } from '../../model/model.ts';
import { sql } from '../../store/database.ts';
import type { Schema } from '../../store/migrate.ts';
import type { Change, Store } from '../../store/store.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { nearest } from '../../util/nearest.ts';
import { shorten } from '../../util/strings.ts';
import type { ConfigFile } from '../config.ts';
import { unalias } from '../known-providers.ts';
import { appliesTo, followsParent, type Layer, layers, type Setting, type Target } from './setting.ts';

export const settingsSchema: Schema = {
  name: 'settings',
  steps: [
    `CREATE TABLE settings (
      scope TEXT NOT NULL,
      key TEXT NOT NULL,
      value TEXT NOT NULL,
      session_id TEXT REFERENCES sessions ON DELETE CASCADE,
      PRIMARY KEY (scope, key)
    );
    CREATE INDEX settings_by_session ON settings (session_id)`,
    // In 0.1.0 a child held copies of its parent's values. Those rows have no `set_by`, and are sorted out at start-up.
    // A child without a row for its mode was in `ask`, and must not come to follow a parent that is in `auto`.
    `ALTER TABLE settings ADD COLUMN set_by TEXT;
    INSERT INTO settings (scope, key, value, session_id)
    SELECT 'session:' || id, 'permissionMode', '"ask"', id FROM sessions WHERE parent_id IS NOT NULL
    ON CONFLICT DO NOTHING;
    CREATE INDEX errand_settings_by_setter ON settings (set_by)`,
  ],
};

/** Where a value comes from. */
export type SettingOrigin = Layer | 'parent' | 'default';

/** The settings in force for one session. */
export interface SettingValues {
  get<Value extends Json>(setting: Setting<Value>): Value;
  sourceOf(setting: Setting): SettingOrigin;
  /** The id of the person who set the stored value, where that is known. */
  setterOf(setting: Setting): string | undefined;
}

type StoredLayer = Exclude<Layer, 'global'>;

interface Row {
  scope: string;
  key: string;
  value: string;
  set_by?: string | null;
}

export const layerOf = (scope: string): Layer => scope.slice(0, scope.indexOf(':')) as Layer;

/** The chat at the root of a session's tree. */
export const chatOf = ({ rootId, address }: Target & { rootId: string }): Target => ({ id: rootId, address });

/** Where a layer's values are kept for this session, if it has that layer. A subtask has only its own. */
export function scopeOf(layer: StoredLayer, { id, parentId, address }: Target): string | undefined {
  if (layer === 'session') return `session:${id}`;
  if (parentId) return undefined;
  if (layer === 'platform') return `platform:${address.platform}`;
  if (layer === 'type') return `type:${address.platform}:${address.type}`;
  const place = placeOf(address);
  return place && `place:${place}`;
}

/** `by` is the id of the person who sets it, if anyone does. */
export function storeSetting(
  layer: StoredLayer,
  target: Target,
  key: string,
  value: Json | undefined,
  by = '',
): Change {
  const scope = scopeOf(layer, target) ?? '';
  if (value === undefined) return sql`DELETE FROM settings WHERE scope = ${scope} AND key = ${key}`;
  return sql`
    INSERT INTO settings (scope, key, value, session_id, set_by)
    VALUES (${scope}, ${key}, ${JSON.stringify(value)}, ${layer === 'session' ? target.id : null}, ${by})
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value, set_by = excluded.set_by`;
}

/** What the platform suggests for a DM counts as its default, so a value on any layer outweighs it. */
const suggestedScope = ({ address }: Target): string => `suggested:${addressKey(address)}`;

export function suggestSetting(chat: Target, key: string, value: Json): Change {
  return sql`
    INSERT INTO settings (scope, key, value, session_id, set_by)
    VALUES (${suggestedScope(chat)}, ${key}, ${JSON.stringify(value)}, ${chat.id}, '')
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value`;
}

/** Removes every setting that a person has set, but for the key `except`. An empty `place` means everywhere. */
export function dropSettingsOf(personId: string, place: string, except: string): Change {
  return sql`
    DELETE FROM settings WHERE set_by = ${personId} AND key <> ${except} AND (
      ${place} = '' OR scope = ${`place:${place}`} OR session_id IN (
        SELECT s.id FROM sessions s JOIN sessions root ON root.id = s.root_id WHERE root.place = ${place}
      )
    )`;
}

export function movePlaceSettings(from: string, to: string): Change {
  return sql`
    UPDATE settings SET scope = ${`place:${to}`}
    WHERE scope = ${`place:${from}`} AND key NOT IN (SELECT key FROM settings WHERE scope = ${`place:${to}`})`;
}

export class Settings {
  readonly #store: Store;
  readonly #config: ConfigFile;
  readonly #models: Models;
  readonly #declared = new Map<string, Setting>();
  /** Errand's own settings whose key a plugin has. They keep their defaults. */
  readonly #displaced = new Set<Setting>();
  #global = new Map<string, Json>();

  constructor(store: Store, config: ConfigFile, models: Models) {
    this.#store = store;
    this.#config = config;
    this.#models = models;
  }

  get declared(): Setting[] {
    return [...this.#declared.values()];
  }

  /** Takes every feature's declarations, and checks the config file against them, now and at each change. */
  declare(settings: readonly Setting[]): void {
    for (const setting of settings) this.#declared.set(setting.key, setting);
    for (const setting of settings) if (this.#declared.get(setting.key) !== setting) this.#displaced.add(setting);
    this.readGlobal();
    this.#config.follow({ check: () => void this.checkGlobal(), apply: () => this.readGlobal() });
  }

  /** Takes the global layer from the config as it now stands. */
  readGlobal(): void {
    this.#global = this.checkGlobal();
  }

  /** Parses the config's settings. Throws a `UserError` that names the line. */
  checkGlobal(): Map<string, Json> {
    const global = new Map<string, Json>();
    for (const [key, raw] of Object.entries(this.#config.values.settings)) {
      const setting = this.#declared.get(key);
      if (!setting) throw this.#config.errorAt(['settings', key], `no such setting. ${this.#suggestionFor(key)}`);
      if (setting.booleanInConfig && typeof raw !== 'boolean') {
        throw this.#config.errorAt(['settings', key], 'expected a boolean: true or false, without quotes.');
      }
      try {
        if (raw !== null) global.set(key, this.parse(setting, raw, { layer: 'global', byOwner: true }));
      } catch (error) {
        throw this.#config.errorAt(['settings', key], messageOf(error));
      }
    }
    return global;
  }

  #suggestionFor(unknownKey: string): string {
    const keys = [...this.#declared.keys()];
    const meant = nearest(unknownKey, keys) ?? keys.find((key) => key.endsWith(`.${unknownKey}`));
    if (meant) return `Did you mean "${meant}"?`;
    const [head = ''] = unknownKey.split('.');
    const isMisplaced = Object.hasOwn(this.#config.values, head);
    return isMisplaced ? `"${head}" is also a key at the top of the config.` : 'docs/reference.md lists them.';
  }

  /** Throws a `UserError` that says what would work. */
  parse(setting: Setting, raw: unknown, where: { layer: Layer; target?: Target; byOwner: boolean }): Json {
    const { key, type } = setting;
    const value = type.parse(raw);
    if (value === undefined) {
      const given = shorten(JSON.stringify(raw), 60);
      throw new UserError({
        en: `${key} takes ${type.expects.en}, not ${given}.`,
        zh: `${key} 的值应为${type.expects.zh}，不能是 ${given}。`,
      });
    }
    const services = { config: this.#config, models: this.#models };
    const context = {
      ...where,
      models: this.#models,
      configDir: this.#config.dir,
      unalias: (name: string) => unalias(services, name),
    };
    const expanded = setting.expand?.(value, context) ?? value;
    setting.check?.(expanded, context);
    return expanded;
  }

  /** Asks the service that a parsed value names. A model that the config itself names is taken on the owner's word. */
  async verify(setting: Setting, value: Json): Promise<void> {
    const named: unknown[] = [...Object.values(this.#config.values.modelAliases), this.#global.get(setting.key)];
    if (!named.includes(value)) await setting.verify?.(value, this.#models);
  }

  /** The global layer alone, for what belongs to no session. */
  get global(): SettingValues {
    return this.#resolve([]);
  }

  async setGlobal(key: string, value: Json | undefined): Promise<void> {
    await this.#config.setSetting(key, value);
    this.readGlobal();
  }

  async of(target: Target): Promise<SettingValues> {
    return this.#resolve(await this.#rowsOf(target), target);
  }

  /** What one layer itself holds for this session, by key. */
  async heldAt(layer: Layer, target: Target): Promise<ReadonlyMap<string, Json>> {
    if (layer === 'global') return this.#global;
    const rows = await this.#store.all<Row>(
      sql`SELECT key, value FROM settings WHERE scope = ${scopeOf(layer, target) ?? ''}`,
    );
    return new Map(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  }

  /** What the value would be if the layers that `isCleared` picks did not hold it. */
  async without(target: Target, setting: Setting, isCleared: (layer: Layer) => boolean): Promise<Json> {
    const rows = await this.#rowsOf(target);
    const isOwn = ({ scope }: Row): boolean => !target.parentId || scope === scopeOf('session', target);
    const kept = rows.filter((row) => !(isOwn(row) && isCleared(layerOf(row.scope))));
    if (!isCleared('global')) return this.#resolve(kept, target).get(setting);
    const raw = this.#config.settingsBeneath?.[setting.key];
    const beneath =
      raw == null ? [] : [[setting.key, this.parse(setting, raw, { layer: 'global', byOwner: true })] as const];
    return this.#resolve(kept, target, new Map(beneath)).get(setting);
  }

  /** Fills a new child's own layer with what it was given, and with the settings that are fixed at its creation. */
  copyTo(child: Target, parent: SettingValues, given: Readonly<Record<string, Json>>): Change[] {
    const defaults = this.#resolve([], child);
    return this.declared.flatMap((setting) => {
      const { key, fixedAtCreation } = setting;
      const value = given[key] ?? parent.get(setting);
      const isSet = key in given || parent.sourceOf(setting) !== 'default';
      const differs = setting.learned ? isSet : value !== defaults.get(setting);
      const needsRow = fixedAtCreation ? differs : key in given;
      return needsRow && appliesTo(setting, child) ? storeSetting('session', child, key, value) : [];
    });
  }

  /** Weakest first: for a child, its chat's layers, then its ancestors' own, and then its own. */
  async #rowsOf(target: Target): Promise<Row[]> {
    const asChat = { id: target.id, address: target.address };
    const scope = (layer: StoredLayer): string => scopeOf(layer, asChat) ?? '';
    if (!target.parentId) {
      const rows = await this.#store.all<Row>(sql`
        SELECT scope, key, value, set_by FROM settings
        WHERE scope IN (${scope('platform')}, ${scope('type')}, ${scope('place')}, ${scope('session')}, ${suggestedScope(target)})`);
      return rows.sort(weakestFirst);
    }
    const rows = await this.#store.all<Row>(sql`
      WITH RECURSIVE line (id, parent_id, distance) AS (
        SELECT id, parent_id, 0 FROM sessions WHERE id = ${target.id}
        UNION ALL SELECT up.id, up.parent_id, distance + 1 FROM sessions up JOIN line ON up.id = line.parent_id
      )
      SELECT scope, key, value, distance FROM line JOIN settings ON session_id = line.id
      UNION ALL SELECT scope, key, value, 0 FROM settings
      WHERE scope IN (${scope('platform')}, ${scope('type')}, ${scope('place')}, ${suggestedScope(target)})
      ORDER BY distance DESC`);
    return rows.sort(weakestFirst);
  }

  #resolve(rows: readonly Row[], target?: Target, global = this.#global): SettingValues {
    const strongest = new Map<string, Omit<Row, 'value'> & { value: Json }>();
    const suggested = new Map<string, Json>();
    for (const row of rows) {
      const value = JSON.parse(row.value);
      if (row.scope.startsWith('suggested:')) suggested.set(row.key, value);
      else strongest.set(row.key, { ...row, value });
    }
    const find = (setting: Setting): { value?: Json; source: SettingOrigin } => {
      if (this.#displaced.has(setting)) return { source: 'default' };
      const row = strongest.get(setting.key);
      if (target?.parentId) {
        if (row && row.scope === scopeOf('session', target)) return { value: row.value, source: 'session' };
        if (row && followsParent(setting, target)) return { value: row.value, source: 'parent' };
        if (setting.fixedAtCreation) return { source: 'default' };
      } else if (row) return { value: row.value, source: layerOf(row.scope) };
      return { value: global.get(setting.key), source: global.has(setting.key) ? 'global' : 'default' };
    };
    const get = <Value extends Json>(setting: Setting<Value>): Value =>
      (find(setting).value ??
        suggested.get(setting.key) ??
        (target && setting.defaultAt?.(target.address)) ??
        setting.learned?.(get, this.#models) ??
        setting.default) as Value;
    return {
      get,
      sourceOf: (setting) => find(setting).source,
      setterOf: ({ key }) => strongest.get(key)?.set_by || undefined,
    };
  }
}

const weakestFirst = (a: Row, b: Row): number => layers.indexOf(layerOf(a.scope)) - layers.indexOf(layerOf(b.scope));
