// Each machine may have its own copy of the config file, so what Errand would write there goes to the database, and
// lies over the file in every process.
import { accountsOn, splitPersonId } from '../chat.ts';
import type { Config, ConfigEdits, ConfigFile } from '../config/config.ts';
import { sql } from '../store/database.ts';
import type { Schema } from '../store/migrate.ts';
import { type Change, type Store, topic } from '../store/store.ts';
import type { Json } from '../util/json.ts';

const configChangesTable = `CREATE TABLE config_changes (
  kind TEXT NOT NULL,
  key TEXT NOT NULL,
  value TEXT NOT NULL,
  PRIMARY KEY (kind, key)
)`;

export const clusterSchema: Schema = { name: 'cluster', steps: [configChangesTable] };

export const configChanged = topic<null>('config.changed', 'shared');

export interface ConfigChanges {
  /** The accounts that `/claim` made owners. */
  owners: string[];
  settings: Record<string, Json>;
}

type Kind = 'owner' | 'setting';

export async function readConfigChanges(store: Store): Promise<ConfigChanges> {
  const rows = await store.all<{ kind: Kind; key: string; value: string }>(
    sql`SELECT kind, key, value FROM config_changes ORDER BY key`,
  );
  const settings = rows.filter((row) => row.kind === 'setting').map((row) => [row.key, JSON.parse(row.value)]);
  return {
    owners: rows.filter((row) => row.kind === 'owner').map((row) => row.key),
    settings: Object.fromEntries(settings),
  };
}

function change(kind: Kind, key: string, value: Json | undefined): Change {
  if (value === undefined) return sql`DELETE FROM config_changes WHERE kind = ${kind} AND key = ${key}`;
  return sql`
    INSERT INTO config_changes (kind, key, value) VALUES (${kind}, ${key}, ${JSON.stringify(value)})
    ON CONFLICT (kind, key) DO UPDATE SET value = excluded.value`;
}

/** A claim counts only while the file names no owner on its platform, so an edit of the file can revoke it. */
export function claimCounts({ owners }: Config, personId: string): boolean {
  const { platform } = splitPersonId(personId);
  return accountsOn(platform, owners).length === 0;
}

function overlaid(values: Config, { owners, settings }: ConfigChanges): Config {
  const claimed = owners.filter((id) => claimCounts(values, id));
  return { ...values, owners: [...values.owners, ...claimed], settings: { ...values.settings, ...settings } };
}

export const revokeClaim = (personId: string): Change => change('owner', personId, undefined);

/** What makes the database agree with edits of the file, which it would otherwise outweigh. */
function changesFor({ set = [] }: ConfigEdits, claimed: readonly string[]): Change[] {
  return set.flatMap(({ key: [section, ...rest], value }) => {
    if (section === 'settings') return change('setting', rest.join('.'), value);
    return section === 'owners' ? claimed.filter((id) => ![value].flat().includes(id)).map(revokeClaim) : [];
  });
}

export interface SharedConfig {
  config: ConfigFile;
  /** Takes the changes as they now stand. */
  overlay(changes: ConfigChanges): void;
}

export function sharedConfig(file: ConfigFile, save: (changes: Change[]) => Promise<void>): SharedConfig {
  let changes: ConfigChanges = { owners: [], settings: {} };
  let cached: { beneath: Config; values: Config } | undefined;
  return {
    overlay(latest) {
      changes = latest;
      cached = undefined;
    },
    config: {
      ...file,
      get values() {
        if (cached?.beneath !== file.values) cached = { beneath: file.values, values: overlaid(file.values, changes) };
        return cached.values;
      },
      get secrets() {
        return file.secrets;
      },
      get settingsBeneath() {
        return file.values.settings;
      },
      async save(edits) {
        const applied = await file.save(edits);
        const stored = changesFor(edits, changes.owners);
        if (stored.length > 0) await save([...stored, configChanged(null)]);
        return applied;
      },
      addOwner: (personId) => save([change('owner', personId, true), configChanged(null)]),
      setSetting: (key, value) => save([change('setting', key, value), configChanged(null)]),
    },
  };
}
