// Reading and changing settings with someone's rights: the one path for commands, tools and the console.
import type { Person } from '../../chat.ts';
import { appliesTo, type Layer, layers, type Setting, type Target } from '../../config/settings/setting.ts';
import { type SettingOrigin, scopeOf, storeSetting } from '../../config/settings/settings.ts';
import type { Kernel } from '../../session/kernel.ts';
import type { Session } from '../../session/records.ts';
import type { Sessions } from '../../session/sessions.ts';
import { model } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { nearest } from '../../util/nearest.ts';
import { shorten } from '../../util/strings.ts';
import { compose, lines, type Text } from '../../util/text.ts';
import type { Authority, Permission } from '../authority.ts';
import { ownerRank, rankNeeded, riskOfRank } from '../decide.ts';
import { permissionMode, stricter } from '../settings.ts';
import { reachOf } from './reach.ts';
import { settingChangeTexts as texts } from './texts.ts';

type Services = Pick<Kernel, 'settings' | 'store'> & { readonly authority: Authority; readonly sessions: Sessions };

export interface Editor {
  /** Each of them must have the right. */
  people: readonly Person[];
  session: Session;
  layer: Layer;
}

export interface Receipt {
  reply: Text;
  changes: Change[];
}

/** Naming a session is judged as if it were a setting. */
export const naming: Permission = { capability: 'setting:name', risk: 'sensitive' };

const rankOfLayer: Readonly<Record<Layer, number>> = {
  session: 0,
  place: 2,
  type: ownerRank,
  platform: ownerRank,
  global: ownerRank,
};

const permissionOf = ({ key, level }: Setting): Permission => ({
  capability: `setting:${key}`,
  risk: riskOfRank(level ?? ownerRank),
});

/** The lowest rank that may change this setting on this layer. */
export function rankToChange({ authority }: Services, setting: Setting, layer: Layer): number {
  return Math.max(rankNeeded(authority.requirementOf(permissionOf(setting))), rankOfLayer[layer]);
}

async function lowestRank({ authority }: Services, { people, session }: Editor): Promise<number> {
  const ranks = await Promise.all(people.map((person) => authority.rankOf(person, session.address)));
  return ranks.length > 0 ? Math.min(...ranks) : -1;
}

/** The global layer reaches every session, so it takes every setting. */
function applicable({ settings }: Services, { session, layer }: Editor): Setting[] {
  const wide = layer === 'global' || layer === 'platform';
  return settings.declared.filter((setting) => wide || appliesTo(setting, session));
}

export async function changeable(services: Services, editor: Editor): Promise<Setting[]> {
  const rank = await lowestRank(services, editor);
  if (rank < rankOfLayer[editor.layer]) return [];
  return applicable(services, editor).filter((setting) => services.authority.allows(rank, permissionOf(setting)));
}

export function showValue(setting: Setting, value: Json): Text {
  const empty = value === '' || (Array.isArray(value) && value.length === 0);
  if (empty) return compose((language) => `(${(setting.unset ?? texts.empty)[language]})`);
  if (typeof value === 'boolean') return compose(() => (value ? 'on' : 'off'));
  const shown = Array.isArray(value) ? value.join(', ') : String(value);
  return compose(() => shorten(shown.replace(/\s+/g, ' '), 120));
}

/** An exact key wins, and otherwise a last part that only one key has. */
export async function findSetting(services: Services, editor: Editor, typed: string): Promise<Setting> {
  const key = typed.toLowerCase();
  const named = (among: readonly Setting[]): Setting[] => {
    const exact = among.filter((setting) => setting.key.toLowerCase() === key);
    return exact.length > 0 ? exact : among.filter((setting) => setting.key.toLowerCase().endsWith(`.${key}`));
  };
  const candidates = applicable(services, editor);
  const [match, ...others] = named(candidates);
  if (match && others.length === 0) return match;

  const keys = (await changeable(services, editor)).map((setting) => setting.key);
  const shown = shorten(typed, 60);
  if (match)
    throw new UserError(
      texts.ambiguous(
        shown,
        [match, ...others].map((setting) => setting.key),
        keys,
      ),
    );
  if (named(services.settings.declared).length > 0) throw new UserError(texts.inapplicable(shown, keys));
  const spellings = candidates.flatMap((setting) => [setting.key, setting.key.slice(setting.key.lastIndexOf('.') + 1)]);
  throw new UserError(texts.unknown(shown, nearest(typed, spellings), keys));
}

async function demandLayer(services: Services, editor: Editor): Promise<number> {
  const { layer, session } = editor;
  if (layer !== 'global' && !scopeOf(layer, session)) throw new UserError(texts.noSuchLayerHere(layer));
  const rank = await lowestRank(services, editor);
  if (rank < rankOfLayer[layer]) throw new UserError(texts.layerNeeds(layer, layer === 'place'));
  return rank;
}

async function demandSetting({ authority }: Services, { people, session }: Editor, setting: Setting): Promise<void> {
  for (const person of people) await authority.demand(person, session.address, permissionOf(setting), setting.key);
}

async function write(
  { settings }: Services,
  { layer, session, people }: Editor,
  key: string,
  value: Json | undefined,
): Promise<Change[]> {
  if (layer !== 'global') return [storeSetting(layer, session, key, value, people[0]?.id)];
  await settings.setGlobal(key, value);
  return [];
}

/** Checks rights and value, and changes nothing. Throws a `UserError` that says what would work. */
export async function checkSetting(
  services: Services,
  editor: Editor,
  key: string,
  raw: unknown,
): Promise<{ setting: Setting; value: Json }> {
  const rank = await demandLayer(services, editor);
  const setting = await findSetting(services, editor, key);
  await demandSetting(services, editor, setting);
  if (raw === undefined) throw new UserError(texts.valueMissing(setting.key, setting.type.expects));
  const value = services.settings.parse(setting, raw, {
    layer: editor.layer,
    target: editor.session,
    byOwner: rank === ownerRank,
  });
  await services.settings.verify(setting, value);
  if (setting === permissionMode && rank < ownerRank) {
    const current = (await services.settings.of(editor.session)).get(permissionMode);
    if (stricter(current, value as typeof current) !== value) throw new UserError(texts.onlyOwnerLoosens);
  }
  return { setting, value };
}

/** The source of a value, if that is a layer which outweighs this one. */
function overriding(source: SettingOrigin, layer: Layer): Layer | undefined {
  return layers.slice(layers.indexOf(layer) + 1).find((each) => each === source);
}

export async function changeSetting(services: Services, editor: Editor, key: string, raw: unknown): Promise<Receipt> {
  const { setting, value } = await checkSetting(services, editor, key, raw);
  const source = (await services.settings.of(editor.session)).sourceOf(setting);
  const stronger = overriding(source, editor.layer);
  const reach = await reachOf(services, editor, setting, value);
  return {
    reply: lines(texts.changed(setting.key, showValue(setting, value), editor.layer, stronger), ...reach.leftOut),
    changes: [...(await write(services, editor, setting.key, value)), ...reach.changes],
  };
}

interface Reset {
  setting: Setting;
  /** What the layer falls back to. */
  inherited: Json;
  /** A subtask cannot follow its parent in a setting that is fixed, so it gets a new copy. */
  copy?: Json;
}

async function planReset(
  { settings, sessions }: Services,
  { session, layer }: Editor,
  setting: Setting,
): Promise<Reset> {
  const parent =
    layer === 'session' && setting.fixedAtCreation && session.parentId && (await sessions.get(session.parentId));
  const copy = parent ? (await settings.of(parent)).get(setting) : undefined;
  const isCleared = (each: Layer): boolean => layers.indexOf(each) >= layers.indexOf(layer);
  return { setting, copy, inherited: copy ?? (await settings.without(chatFor(layer, session), setting, isCleared)) };
}

/** The global layer is judged for a chat on a real platform, which has no built-in model to fall back on. */
function chatFor(layer: Layer, session: Session): Target {
  return layer === 'global' ? { id: '', address: { platform: '', type: 'dm', chat: '' } } : session;
}

/** Without a key, resets everything on that layer that these people may change. A chat's last model stays. */
export async function resetSettings(services: Services, editor: Editor, key?: string): Promise<Receipt> {
  const { session, layer } = editor;
  const rank = await demandLayer(services, editor);
  if (!key && layer === 'global') throw new UserError(texts.globalNeedsKey);
  const chosen = key ? [await findSetting(services, editor, key)] : await changeable(services, editor);
  if (key && chosen[0]) await demandSetting(services, editor, chosen[0]);
  // Going back to what is inherited may loosen the mode.
  const allowed = chosen.filter((setting) => setting !== permissionMode || rank === ownerRank);
  if (allowed.length === 0) throw new UserError(key ? texts.onlyOwnerLoosens : texts.nothingChangeable);

  const held = await services.settings.heldAt(layer, session);
  const affected = allowed.filter((setting) => key || held.has(setting.key));
  const planned = await Promise.all(affected.map((setting) => planReset(services, editor, setting)));
  const resets = planned.filter(({ setting, inherited }) => setting !== model || inherited);
  const modelNote =
    resets.length < planned.length && (held.has(model.key) ? texts.lastModel(layer) : texts.noModelToReset(layer));
  if (key && modelNote) throw new UserError(modelNote);

  const said: Text[] = key ? [] : [texts.layerCleared(layer)];
  const changes: Change[] = [];
  const before = await services.settings.of(session);
  for (const { setting, inherited, copy } of resets) {
    const stronger = overriding(before.sourceOf(setting), layer);
    const reach = await reachOf(services, editor, setting, inherited);
    said.push(texts.reset(setting.key, showValue(setting, inherited), layer, stronger), ...reach.leftOut);
    changes.push(...(await write(services, editor, setting.key, copy)), ...reach.changes);
  }
  return { reply: lines(...said, modelNote), changes };
}
