import type { Text } from './text.ts';

/** From -1 up. */
const rankNames: readonly Text[] = [
  { en: 'banned (-1)', zh: '已封禁（-1 级）' },
  { en: 'member (level 0)', zh: '成员（0 级）' },
  { en: 'trusted (level 1)', zh: '受信任者（1 级）' },
  { en: 'admin (level 2)', zh: '管理员（2 级）' },
];
const nameOf = (rank: number): Text => rankNames[rank + 1] ?? { en: 'owner', zh: '主人' };

export const levelTexts = {
  help: { en: "Show or set someone's level", zh: '查看或设置某人的等级' },
  how: {
    en: 'Use /level PERSON LEVEL, or reply to them with /level LEVEL. PERSON is an id, an @handle or a mention. Add --here for this group only.',
    zh: '用法：/level 某人 等级，或回复对方并发送 /level 等级。“某人”可以是 ID、@用户名或提及。加 --here 则只对本群生效。',
  },
  noSuchLevel: {
    en: 'The level comes last, and is -1 (banned), 0 (member), 1 (trusted), 2 (admin) or reset.',
    zh: '等级写在最后，可以是 -1（封禁）、0（成员）、1（信任）、2（管理员）或 reset。',
  },
  nobodyNamed: { en: 'Whose level?', zh: '要设置谁的等级？' },
  unknownPerson: (typed: string): Text => ({
    en: `I do not know who "${typed}" is, and I do not go by names. Reply to one of their messages, or give the id that /whoami shows them.`,
    zh: `我不知道“${typed}”是谁，也不按名字认人。请回复对方的消息，或给出对方用 /whoami 查到的 ID。`,
  }),
  heading: (here: boolean): Text =>
    here ? { en: 'Levels for this group only:', zh: '仅本群生效的等级：' } : { en: 'Levels:', zh: '等级：' },
  has: (who: string, rank: number): Text => ({ en: `${who}: ${nameOf(rank).en}`, zh: `${who}：${nameOf(rank).zh}` }),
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
  sharedTurnStopped: {
    en: 'I stopped, because someone in this turn was banned. If I owe you an answer, please ask again.',
    zh: '本轮中有人被封禁，所以我停下了。如果还没回答你，请再问一次。',
  },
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
