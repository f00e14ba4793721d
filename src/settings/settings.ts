// The global layer lives in the config file, and the other four in the store.
import { placeOf } from '../base/chat.ts';
import { messageOf } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import { nearest } from '../base/nearest.ts';
import type { ConfigFile } from '../config/config.ts';
import { unalias } from '../model/aliases.ts';
import type { Models } from '../model/model.ts';
import { sql } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import type { Change, Store } from '../store/store.ts';
import { appliesTo, type Layer, layers, parseSetting, type Setting, type Target } from './setting.ts';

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
  ],
};

/** The settings in force for one session. */
export interface SettingValues {
  get<Value extends Json>(setting: Setting<Value>): Value;
  sourceOf(setting: Setting): Layer | 'default';
}

type StoredLayer = Exclude<Layer, 'global'>;

/** Where a layer's values are kept for this session, if it has that layer. A subtask has only its own. */
export function scopeOf(layer: StoredLayer, { id, parentId, address }: Target): string | undefined {
  if (layer === 'session') return `session:${id}`;
  if (parentId) return undefined;
  if (layer === 'platform') return `platform:${address.platform}`;
  if (layer === 'type') return `type:${address.platform}:${address.type}`;
  const place = placeOf(address);
  return place && `place:${place}`;
}

export function storeSetting(layer: StoredLayer, target: Target, key: string, value: Json | undefined): Change {
  const scope = scopeOf(layer, target) ?? '';
  if (value === undefined) return sql`DELETE FROM settings WHERE scope = ${scope} AND key = ${key}`;
  return sql`
    INSERT INTO settings (scope, key, value, session_id)
    VALUES (${scope}, ${key}, ${JSON.stringify(value)}, ${layer === 'session' ? target.id : null})
    ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value`;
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
  readonly #global = new Map<string, Json>();

  constructor(store: Store, config: ConfigFile, models: Models) {
    this.#store = store;
    this.#config = config;
    this.#models = models;
  }

  get declared(): Setting[] {
    return [...this.#declared.values()];
  }

  /** Takes every feature's declarations, and checks the config file against them. */
  declare(settings: readonly Setting[]): void {
    for (const setting of settings) this.#declared.set(setting.key, setting);
    this.readGlobal();
  }

  /** Takes the global layer from the config as it now stands. */
  readGlobal(): void {
    this.#global.clear();
    for (const [key, raw] of Object.entries(this.#config.values.settings)) {
      const setting = this.#declared.get(key);
      if (!setting) throw this.#config.errorAt(['settings', key], `no such setting. ${this.#cureFor(key)}`);
      if (setting.booleanInConfig && typeof raw !== 'boolean') {
        throw this.#config.errorAt(['settings', key], 'expected a boolean: true or false, without quotes.');
      }
      try {
        if (raw !== null) this.#global.set(key, this.parse(setting, raw, { layer: 'global', byOwner: true }));
      } catch (error) {
        throw this.#config.errorAt(['settings', key], messageOf(error));
      }
    }
  }

  #cureFor(unknownKey: string): string {
    const keys = [...this.#declared.keys()];
    const meant = nearest(unknownKey, keys) ?? keys.find((key) => key.endsWith(`.${unknownKey}`));
    if (meant) return `Did you mean "${meant}"?`;
    const [head = ''] = unknownKey.split('.');
    const isMisplaced = Object.hasOwn(this.#config.values, head);
    return isMisplaced ? `"${head}" is also a key at the top of the config.` : 'docs/reference.md lists them.';
  }

  /** Throws a `UserError` that says what would work. */
  parse(setting: Setting, raw: unknown, where: { layer: Layer; target?: Target; byOwner: boolean }): Json {
    const [config, models] = [this.#config, this.#models];
    const surroundings = { ...where, models, configDir: config.dir };
    return parseSetting(setting, raw, { ...surroundings, unalias: (name) => unalias({ config, models }, name) });
  }

  /** The global layer alone, for what belongs to no session. */
  get global(): SettingValues {
    return this.#resolve(new Map());
  }

  async setGlobal(key: string, value: Json | undefined): Promise<void> {
    await this.#config.setSetting(key, value);
    this.readGlobal();
  }

  async of(target: Target): Promise<SettingValues> {
    const scope = (layer: StoredLayer): string => scopeOf(layer, target) ?? '';
    const rows = await this.#store.all<{ scope: string; key: string; value: string }>(sql`
      SELECT scope, key, value FROM settings
      WHERE scope IN (${scope('platform')}, ${scope('type')}, ${scope('place')}, ${scope('session')})`);
    const stored = rows
      .map(({ scope, key, value }) => ({ layer: scope.slice(0, scope.indexOf(':')) as Layer, key, value }))
      .sort((a, b) => layers.indexOf(a.layer) - layers.indexOf(b.layer));
    return this.#resolve(
      new Map(stored.map(({ layer, key, value }) => [key, { layer, value: JSON.parse(value) }])),
      target,
    );
  }

  /** Fills a new child's own layer, so that later changes above it do not reach it. Defaults need no row. */
  copyTo(child: Target, parent: SettingValues, overrides: Readonly<Record<string, Json>>): Change[] {
    const defaults = this.#resolve(new Map(), child);
    return this.declared.flatMap((setting) => {
      const value = overrides[setting.key] ?? parent.get(setting);
      const differs = appliesTo(setting, child) && value !== defaults.get(setting);
      return differs ? storeSetting('session', child, setting.key, value) : [];
    });
  }

  #resolve(stored: ReadonlyMap<string, { layer: Layer; value: Json }>, target?: Target): SettingValues {
    const global = (setting: Setting): Json | undefined =>
      target?.parentId && appliesTo(setting, target) ? undefined : this.#global.get(setting.key);
    return {
      get: <Value extends Json>(setting: Setting<Value>) =>
        (stored.get(setting.key)?.value ??
          global(setting) ??
          (target && setting.defaultAt?.(target.address)) ??
          setting.default) as Value,
      sourceOf: (setting) => stored.get(setting.key)?.layer ?? (global(setting) === undefined ? 'default' : 'global'),
    };
  }
}
