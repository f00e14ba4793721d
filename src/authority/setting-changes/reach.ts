// What a change of a setting does to the work that already exists, and what it leaves out.
import { isDeepStrictEqual } from 'node:util';
import { appliesTo, followsParent, type Layer, type Setting } from '../../config/settings/setting.ts';
import { chatOf, layerOf, scopeOf, storeSetting } from '../../config/settings/settings.ts';
import type { Kernel } from '../../session/kernel.ts';
import { type Session, selectSessions } from '../../session/records.ts';
import type { Sessions } from '../../session/sessions.ts';
import { sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import type { Json } from '../../util/json.ts';
import type { Text } from '../../util/text.ts';
import { type Mode, permissionMode, stricter } from '../settings.ts';
import { settingChangeTexts as texts } from './texts.ts';

type Services = Pick<Kernel, 'settings' | 'store'> & { readonly sessions: Sessions };

interface Where {
  layer: Layer;
  session: Session;
}

/** The chats, subtasks and workflows that lie under the layer and are either children or hold this key themselves. */
async function sessionsUnder({ sessions }: Services, { layer, session }: Where, key: string): Promise<Session[]> {
  if (layer === 'session') return sessions.subtree(session.id);
  const candidates = await sessions.select(selectSessions`
    WHERE s.parent_id IS NOT NULL OR s.id IN (SELECT session_id FROM settings WHERE key = ${key})`);
  return candidates.filter((each) => layer === 'global' || scopeOf(layer, chatOf(each)) === scopeOf(layer, session));
}

/** Whether a scope that is wider than one session lies under the layer. */
function isUnder({ layer, session: { address } }: Where, scope: string): boolean {
  if (layer === 'global') return true;
  if (scope.split(':')[1] !== address.platform) return false;
  if (layer === 'platform') return layerOf(scope) !== 'platform';
  return layer === 'type' && address.type === 'group' && layerOf(scope) === 'place';
}

/** `changes` go into the commit of the new value, and `leftOut` into the answer. */
export async function reachOf(
  services: Services,
  where: Where,
  setting: Setting,
  value: Json,
): Promise<{ changes: Change[]; leftOut: Text[] }> {
  const under = await sessionsUnder(services, where, setting.key);
  const rows = await services.store.all<{ scope: string; value: string }>(
    sql`SELECT scope, value FROM settings WHERE key = ${setting.key}`,
  );
  const held = new Map<string | undefined, Json>(rows.map((row) => [row.scope, JSON.parse(row.value)]));
  const differs = (own: Json | undefined): boolean => own !== undefined && !isDeepStrictEqual(own, value);

  const others = under.filter(({ id }) => id !== where.session.id || where.layer !== 'session');
  const children = others.filter((each) => {
    if (!each.parentId || !appliesTo(setting, each)) return false;
    const own = held.get(scopeOf('session', each)) ?? (setting.fixedAtCreation ? setting.default : undefined);
    // A stricter mode binds a subtask whatever its own is.
    return differs(own) && (setting !== permissionMode || stricter(own as Mode, value as Mode) === own);
  });
  const scopes = [
    ...others.filter(({ parentId }) => !parentId).map((chat) => scopeOf('session', chat)),
    ...rows.map(({ scope }) => scope).filter((scope) => layerOf(scope) !== 'session' && isUnder(where, scope)),
  ].filter((scope) => differs(held.get(scope)));

  return {
    changes: under.flatMap((each) => (each.parentId && setting.changed?.(each)) || []),
    leftOut: [
      ...(scopes.length > 0 ? [texts.keptByChats(scopes.length)] : []),
      ...(children.length > 0 ? [texts.keptByChildren(children.length)] : []),
      ...(setting.leavesOut ? [setting.leavesOut] : []),
    ],
  };
}

/**
 * Release 0.1.0 copied a parent's settings into each child, and did not note which rows were copies. One that still
 * equals the parent's value is taken for a copy and dropped, so that the child follows. Any other is the child's own.
 */
export async function dropCopies({ sessions, settings, store }: Services): Promise<Change[]> {
  const unsorted = await store.get(sql`SELECT 1 FROM settings WHERE set_by IS NULL LIMIT 1`);
  if (!unsorted) return [];
  const children = await sessions.select(selectSessions`
    WHERE s.parent_id IS NOT NULL AND s.id IN (SELECT session_id FROM settings WHERE set_by IS NULL)`);
  const changes: Change[] = [];
  for (const child of children) {
    const [, parent = child] = await sessions.lineage(child);
    const [own, above] = await Promise.all([settings.heldAt('session', child), settings.of(parent)]);
    for (const setting of settings.declared) {
      if (followsParent(setting, child) && isDeepStrictEqual(own.get(setting.key), above.get(setting)))
        changes.push(storeSetting('session', child, setting.key, undefined));
    }
  }
  return [...changes, sql`UPDATE settings SET set_by = '' WHERE set_by IS NULL`];
}
