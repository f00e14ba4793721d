// Decides who may talk to the bot at all. This runs before the model is called, so a stranger costs no tokens.
import type { InboundJoin } from '../../adapters/adapter.ts';
import { ownerRank } from '../../authority/decide.ts';
import { type Address, accountsOn, dmOf, isLocal, placeOf } from '../../chat.ts';
import type { Setting } from '../../config/settings/setting.ts';
import type { SettingValues } from '../../config/settings/settings.ts';
import { choice } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Asker, Handled, Incoming } from '../../feature.ts';
import { send, sendToMember } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import { sql } from '../../store/database.ts';
import type { Change, Store } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import { findCommand, type TypedCommand } from '../commands/run.ts';
import { hasOwnerOn } from './claims.ts';
import { throttle } from './throttle.ts';
import { isAddressed } from './trigger.ts';

const texts = {
  unknownPerson: (id: string): Text => ({
    en: `I only talk to people my owner knows. Your id is ${id}, so ask my owner to send me: /level ${id} 1`,
    zh: `我只和主人认识的人聊天。你的 ID 是 ${id}，主人可以这样添加你：/level ${id} 1`,
  }),
  ownerless: (id: string): Text => ({
    en: `I have no owner here yet. If you run me, send /claim with the code from my log. Your id is ${id}.`,
    zh: `我在这里还没有主人。如果是你在运行我，请发送 /claim 加上日志中的认领码。你的 ID 是 ${id}。`,
  }),
  unknownGroup: (id: string, place: string): Text => ({
    en: `My owner has not allowed me in this group (${place}), and can do so by sending /allow here. Your id is ${id}.`,
    zh: `主人还没有允许我在这个群（${place}）工作，在这里发送 /allow 即可允许。你的 ID 是 ${id}。`,
  }),
  disallowed: {
    en: 'I am turned off in this group. Send /allow to turn me on.',
    zh: '我在这个群已被停用，发送 /allow 可重新启用。',
  },
  joined: (title: string): Text => ({ en: `I was added to ${title}.`, zh: `我被加入了 ${title}。` }),
};

export const accessTables = `CREATE TABLE places (place TEXT PRIMARY KEY, allowed INTEGER NOT NULL);
CREATE TABLE turned_away (id TEXT PRIMARY KEY)`;

export const access: Setting<'known' | 'open'> = {
  key: 'access',
  type: choice('known', 'open'),
  default: 'known',
  appliesTo: 'chats',
  help: {
    en: "known: trusted people's DMs and the owner's groups; open: all but the banned",
    zh: 'known：受信任者的私聊和主人的群；open：除被封禁者外所有人',
  },
};

export function allowPlace(place: string, allowed: boolean): Change {
  return sql`
    INSERT INTO places (place, allowed) VALUES (${place}, ${Number(allowed)})
    ON CONFLICT (place) DO UPDATE SET allowed = excluded.allowed`;
}

export function movePlace(from: string, to: string): Change {
  return sql`INSERT INTO places (place, allowed) SELECT ${to}, allowed FROM places WHERE place = ${from} ON CONFLICT DO NOTHING`;
}

/** Returns undefined if no owner has allowed or disallowed the group. */
async function isAllowed(store: Store, place: string): Promise<boolean | undefined> {
  const row = await store.get<{ allowed: number }>(sql`SELECT allowed FROM places WHERE place = ${place}`);
  return row && row.allowed === 1;
}

const isOpen = (settings: SettingValues, { platform }: Address): boolean =>
  settings.get(access) === 'open' || isLocal(platform);

/** Whether this person would be let in now. Work that acts for them later, such as a timer, checks this first. */
export async function isWelcome(core: Core, { person, chat }: Asker): Promise<boolean> {
  const rank = await core.authority.rankOf(person, chat.address);
  const place = placeOf(chat.address);
  const open = isOpen(await core.settings.of(chat), chat.address);
  return rank >= 0 && (place ? ((await isAllowed(core.store, place)) ?? open) : open || rank >= 1);
}

export async function checkAccess(
  core: Core,
  incoming: Incoming,
  typed: TypedCommand | undefined,
): Promise<Handled & { admitted: boolean }> {
  const { message, person, rank, settings } = incoming;
  const place = placeOf(message.address);
  const open = isOpen(settings, message.address);
  if (!place) {
    if (open || rank >= 1) return { admitted: true };
    // The first to write to a new bot is usually whoever runs it.
    const notice = hasOwnerOn(core, message.address.platform) ? texts.unknownPerson : texts.ownerless;
    return turnAway(core, person.id, notice(person.id));
  }

  const allowed = await isAllowed(core.store, place);
  if (allowed ?? open) return { admitted: true };
  const isCommand = typed !== undefined && findCommand(core, typed) !== undefined;
  if (!isCommand && !isAddressed(incoming)) return { admitted: false };
  if (rank < ownerRank) return turnAway(core, place, texts.unknownGroup(person.id, place));
  if (allowed === undefined) return { admitted: true, changes: [allowPlace(place, true)] };
  return isCommand ? { admitted: true } : { admitted: false, reply: texts.disallowed };
}

async function wasTold(store: Store, id: string): Promise<boolean> {
  return (await store.get(sql`SELECT id FROM turned_away WHERE id = ${id}`)) !== undefined;
}

const markTold = (id: string): Change => sql`INSERT INTO turned_away (id) VALUES (${id})`;

async function turnAway({ store }: Core, id: string, reply: Handled['reply']): Promise<Handled & { admitted: false }> {
  return (await wasTold(store, id)) ? { admitted: false } : { admitted: false, reply, changes: [markTold(id)] };
}

export async function receiveJoin(core: Core, { key, address, by, advice, chatTitle }: InboundJoin): Promise<Change[]> {
  const { authority, settings, store, clock } = core;
  const place = placeOf(address);
  const byOwner = by !== undefined && authority.isOwner(by);
  const owners = byOwner ? [by.id] : accountsOn(address.platform, authority.owners);
  const text = advice && lines(texts.joined(oneLine(chatTitle ?? address.chat)), advice)[settings.global.get(language)];
  const allowing = place && byOwner ? [allowPlace(place, true)] : [];
  if (!text) return allowing;
  if (byOwner || !by) return [...allowing, ...owners.flatMap((id) => send(dmOf(id), { text }))];

  // Anyone can add the bot to groups, so that must not be a way to flood the owners.
  const mark = `joined ${place}`;
  const act = { kind: 'command', key, person: by, settings: settings.global, now: clock.now() } as const;
  if ((await authority.rankOf(by, address)) < 0 || (await throttle(core, act)) || (await wasTold(store, mark)))
    return [];
  return [markTold(mark), ...owners.flatMap((id) => sendToMember(dmOf(id), { text }, { id: by.id, inTurn: 0 }))];
}
