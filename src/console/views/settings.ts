import { changeable, type Editor, showValue } from '../../authority/setting-changes/change.ts';
import { type Layer, layers } from '../../config/settings/setting.ts';
import { scopeOf } from '../../config/settings/settings.ts';
import type { Core } from '../../core.ts';
import { UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';
import { demandSession, ownerInConsole } from '../lookup.ts';
import { owner } from '../places.ts';
import type { SettingLine, SettingsView } from '../shapes.ts';

const texts = {
  needsSession: {
    en: 'Every layer but the global one belongs to a session. Give its id as "session".',
    zh: '除全局层之外，每一层都属于某个会话。请用 “session” 给出它的 ID。',
  },
};

export async function editorAt(core: Core, layer: Layer, sessionId: string | undefined): Promise<Editor> {
  if (!sessionId && layer !== 'global') throw new UserError(texts.needsSession);
  return { people: [owner], layer, session: sessionId ? await demandSession(core, sessionId) : ownerInConsole.chat };
}

function asTyped(value: Json): string {
  if (typeof value === 'boolean') return value ? 'on' : 'off';
  return Array.isArray(value) ? value.join(', ') : String(value);
}

/** The layers of one session, or without one the global layer alone. */
export async function showSettings(core: Core, sessionId: string | undefined): Promise<SettingsView> {
  const editor = await editorAt(core, 'global', sessionId);
  const { session } = editor;
  const present = layers.filter((layer) =>
    layer === 'global' ? !session.parentId : sessionId && scopeOf(layer, session),
  );
  const read = await Promise.all(
    present.map(async (layer) => ({ layer, held: await core.settings.heldAt(layer, session) })),
  );
  const narrowest = present.at(-1);
  const open = narrowest ? await changeable(core, { ...editor, layer: narrowest }) : [];
  const inForce = sessionId ? await core.settings.of(session) : core.settings.global;

  const items = open.map((setting): SettingLine => {
    const { key, help, type } = setting;
    const values = read.flatMap(({ layer, held }) => (held.has(key) ? [[layer, asTyped(held.get(key) ?? '')]] : []));
    return {
      key,
      help,
      expects: type.expects,
      choices: type.choices,
      shown: showValue(setting, inForce.get(setting)),
      source: inForce.sourceOf(setting),
      values: Object.fromEntries(values),
    };
  });
  return { name: sessionId && session.name, layers: present, items };
}
