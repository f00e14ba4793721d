import { clearLevel, setLevel } from '../../authority/authority.ts';
import { enforceBan, unattributedKeys } from '../../authority/bans.ts';
import { showPerson } from '../../authority/cards/lines.ts';
import { ownerRank } from '../../authority/decide.ts';
import { listLevels } from '../../authority/people.ts';
import { dmOf, type Person, placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled, Incoming } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { lines, type Text } from '../../util/text.ts';
import { findPerson } from './people.ts';

/** The names of the levels, from -1 upwards. */
const rankNames: readonly Text[] = [
  { en: 'banned (-1)', zh: '已封禁（-1 级）' },
  { en: 'member (level 0)', zh: '成员（0 级）' },
  { en: 'trusted (level 1)', zh: '受信任者（1 级）' },
  { en: 'admin (level 2)', zh: '管理员（2 级）' },
];
const nameOf = (rank: number): Text => rankNames[rank + 1] ?? { en: 'owner', zh: '主人' };

export const showRank = (who: string, rank: number): Text => ({
  en: `${who}: ${nameOf(rank).en}`,
  zh: `${who}：${nameOf(rank).zh}`,
});

const texts = {
  how: {
    en: 'Use /level PERSON LEVEL, or reply to them with /level LEVEL. PERSON is an id, an @handle or a mention. Add --here for this group only.',
    zh: '用法：/level 某人 等级，或回复对方并发送 /level 等级。“某人”可以是 ID、@用户名或提及。加 --here 则只对本群生效。',
  },
  noSuchLevel: {
    en: 'The level comes last, and is -1 (banned), 0 (member), 1 (trusted), 2 (admin) or reset.',
    zh: '等级写在最后，可以是 -1（封禁）、0（成员）、1（信任）、2（管理员）或 reset。',
  },
  nobodyNamed: { en: 'Whose level?', zh: '要设置谁的等级？' },
  heading: (here: boolean): Text =>
    here ? { en: 'Levels for this group only:', zh: '仅本群生效的等级：' } : { en: 'Levels:', zh: '等级：' },
  changed: (who: string, level: number, here: boolean): Text => ({
    en: `${who} is now ${nameOf(level).en} ${here ? 'in this group' : 'everywhere'}.`,
    zh: `${who} 现在${here ? '在本群' : '在所有地方'}是${nameOf(level).zh}。`,
  }),
  reset: (who: string, here: boolean): Text =>
    here
      ? { en: `${who} now has the same level here as elsewhere.`, zh: `${who} 在本群的等级已恢复为与别处相同。` }
      : { en: `${who} is a plain member again.`, zh: `${who} 已恢复为普通成员。` },
  bannedAnyway: {
    en: 'They are still banned everywhere, and that wins. Lift it without --here.',
    zh: '对方仍被全局封禁，以封禁为准。去掉 --here 即可解除。',
  },
  workStopped: {
    en: 'Whatever they had running or waiting is stopped, and the settings that they changed are reset.',
    zh: '对方正在运行或等待的工作已停止，对方修改过的设置已重置。',
  },
  unattributed: (keys: readonly string[]): Text => ({
    en: `That leaves out values of ${keys.join(', ')} from before the upgrade, since I do not know who set them. /session.reset clears one.`,
    zh: `升级前设置的 ${keys.join('、')} 除外，因为不知道是谁设置的。可用 /session.reset 清除。`,
  }),
  hereNeedsGroup: { en: '--here works only in a group.', zh: '--here 只能在群里使用。' },
  isOwner: (who: string): Text => ({
    en: `${who} is an owner, and stands above levels. Owners are listed in the config file.`,
    zh: `${who} 是主人，不受等级限制。主人名单在配置文件中。`,
  }),
  anonymous: {
    en: 'That was posted as a group or channel, which anyone behind it can do, so it cannot be promoted.',
    zh: '这是以群或频道身份发出的，无法确定是谁，所以不能提升等级。',
  },
  onlyBelowOwn: {
    en: 'You can only give levels below your own, to people below your own.',
    zh: '你只能给等级低于你的人设置低于你的等级。',
  },
};

const mostListed = 30;
// Phones turn two hyphens into a dash.
const hereOption = /(?:^|\s)(?:--|[—–]-?)here(?=\s|$)/i;

/** `reset` takes the entry away, so that a group's level gives way to the global one again. */
export type NewLevel = -1 | 0 | 1 | 2 | 'reset';

const spellings: readonly [NewLevel, RegExp][] = [
  [-1, /^([-−–]1|ban|banned|封禁)$/],
  [0, /^(0|member|成员)$/],
  [1, /^(1|trusted|信任)$/],
  [2, /^(2|admin|管理员)$/],
  ['reset', /^(reset|重置)$/],
];

export async function changeLevel(
  core: Core,
  { person, chat }: Asker,
  { target, level, here }: { target: Person; level: NewLevel; here: boolean },
): Promise<Handled> {
  const { authority } = core;
  const place = here ? placeOf(chat.address) : '';
  if (place === undefined) throw new UserError(texts.hereNeedsGroup);
  // A level that holds in one group gives no say over the levels that hold everywhere.
  const where = here ? chat.address : dmOf(person.id);
  await authority.demand(person, where, { capability: 'command:level', risk: 'owner' }, '/level');
  const who = showPerson(target);
  if (authority.isOwner(target)) throw new UserError(texts.isOwner(who));
  const wanted = level === 'reset' ? await authority.rankOf(target, dmOf(target.id)) : level;
  if (target.anonymous && wanted > 0) throw new UserError(texts.anonymous);
  const own = await authority.rankOf(person, where);
  if (own < ownerRank && Math.max(wanted, await authority.rankOf(target, where)) >= own)
    throw new UserError(texts.onlyBelowOwn);

  if (level === 'reset') return { reply: texts.reset(who, here), changes: [clearLevel(target.id, place)] };
  const changed = texts.changed(who, level, here);
  const change = setLevel(target.id, level, place);
  if (level < 0) {
    const unattributed = await unattributedKeys(core, place);
    return {
      reply: lines(changed, texts.workStopped, unattributed.length > 0 && texts.unattributed(unattributed)),
      changes: [change, ...(await enforceBan(core, target, place))],
    };
  }
  const bannedAnyway = here && (await authority.rankOf(target, dmOf(target.id))) < 0;
  return { reply: lines(changed, bannedAnyway && texts.bannedAnyway), changes: [change] };
}

/** A group is shown only its own levels. */
async function overview({ store }: Core, { chat }: Asker): Promise<Text> {
  const place = placeOf(chat.address);
  const entries = await listLevels(store, mostListed + 1, place);
  return lines(
    entries.length > 0 && texts.heading(place !== undefined),
    ...entries.slice(0, mostListed).map((entry) => showRank(showPerson(entry), entry.level)),
    entries.length > mostListed && '…',
    texts.how,
  );
}

async function run(core: Core, args: string, incoming: Incoming): Promise<Handled> {
  const words = args.replace(hereOption, '').split(/\s+/).filter(Boolean);
  const last = words.at(-1)?.normalize('NFKC').toLowerCase() ?? '';
  const level = spellings.find(([, spelling]) => spelling.test(last))?.[0];
  const named = (level === undefined ? words : words.slice(0, -1)).join(' ');
  const spellsMention = incoming.message.mentions?.some(
    ({ name, handle }) => named === `@${name}` || named === `@${handle}`,
  );
  const isMistyped = /^-?\d{1,2}$/.test(last) || (words.length > 1 && !spellsMention);
  if (level === undefined && isMistyped) throw new UserError(lines(texts.noSuchLevel, texts.how));

  const target = await findPerson(core, named, incoming);
  if (!target && level !== undefined) throw new UserError(lines(texts.nobodyNamed, texts.how));
  if (!target) return { reply: await overview(core, incoming) };
  if (level !== undefined) return changeLevel(core, incoming, { target, level, here: hereOption.test(args) });
  return { reply: showRank(showPerson(target), await core.authority.rankOf(target, incoming.chat.address)) };
}

export function levelCommand(core: Core): Command {
  return {
    name: 'level',
    usage: '[PERSON] [LEVEL] [--here]',
    help: { en: "Show or set someone's level", zh: '查看或设置某人的等级' },
    risk: 'owner',
    run: (args, incoming) => run(core, args, incoming),
  };
}
