import { figure } from '../../features/usage/texts.ts';
import type { Text } from '../../util/text.ts';

export const commandTexts = {
  unknown: (name: string, meant: string | undefined): Text => ({
    en: `There is no /${name}.${meant ? ` Did you mean /${meant}?` : ''} /help lists the commands.`,
    zh: `没有 /${name} 这个命令。${meant ? `你是指 /${meant} 吗？` : ''}发送 /help 查看全部命令。`,
  }),
  failed: (name: string): Text => ({
    en: `/${name} failed and changed nothing. The log has the cause.`,
    zh: `/${name} 执行失败，没有任何改动。原因见日志。`,
  }),
  usage: (line: string): Text => ({ en: `Use it like this: ${line}`, zh: `用法：${line}` }),
  help: { en: 'What you can do here', zh: '查看你在这里可用的命令' },
  helpIntro: {
    en: 'Ask me in plain words; in a group, mention me or reply to me. I can set reminders, keep notes, read pages and documents, and hand long work to background subtasks.',
    zh: '有事直接问我；在群里请 @ 我或回复我。我可以设提醒、记笔记、读网页和文档，也可以把耗时的工作交给后台子任务。',
  },
};

export const stopTexts = {
  help: {
    en: 'Stop this turn, or with "all" the background work too',
    zh: '停止当前这一轮；加 all 则连后台工作一起停止',
  },
  stopped: { en: 'Stopped.', zh: '已停止。' },
  stoppedAll: (count: number): Text => ({
    en: `Stopped, with ${count} in the background.`,
    zh: `已停止，包括 ${count} 项后台工作。`,
  }),
  othersLeft: (count: number): Text => ({
    en: `Background work that others started will go on (${count}): only they, or someone who may use stop_task, can stop it.`,
    zh: `其他人启动的 ${count} 项工作会继续：只有他们自己或有 stop_task 权限的人可以停止。`,
  }),
  nothing: { en: 'Nothing is running.', zh: '没有正在进行的工作。' },
  onlyBackground: {
    en: 'No turn is running. /stop all stops the background work.',
    zh: '当前没有进行中的回合。/stop all 可停止后台工作。',
  },
  notYours: {
    en: 'Only whoever opened this turn, or someone of level 2, can stop it.',
    zh: '只有发起这一轮的人或 2 级用户可以停止它。',
  },
};

export const sessionCommandTexts = {
  list: { en: 'Show the settings that you may change', zh: '查看你可以修改的设置' },
  set: { en: 'Change a setting, or name this chat with -n NAME', zh: '修改设置，或用 -n 名称 为本聊天命名' },
  reset: { en: 'Let a setting be inherited again', zh: '让设置恢复继承' },
  heading: (name: string): Text => ({ en: `Settings of ${name}:`, zh: `${name} 的设置：` }),
  footer: {
    en: 'Change one with /session.set KEY VALUE. /session KEY explains it.',
    zh: '用 /session.set 键 值 修改；/session 键 可查看说明。',
  },
  takes: (expects: Text): Text => ({ en: `It takes ${expects.en}.`, zh: `可取值：${expects.zh}。` }),
  unknownLayer: (typed: string, layers: readonly string[]): Text => ({
    en: `There is no layer "${typed}". The layers, weakest first: ${layers.join(', ')}.`,
    zh: `没有“${typed}”这一层。各层从弱到强：${layers.join('、')}。`,
  }),
  named: (name: string): Text => ({ en: `This session is now called ${name}.`, zh: `本会话已命名为 ${name}。` }),
};

export const modelCommandTexts = {
  help: { en: "Show or change this chat's model", zh: '查看或更换本聊天的模型' },
  how: (choices: readonly string[]): Text => ({
    en: `Change it with /model and one of: ${choices.join(', ')}`,
    zh: `更换请发送 /model 加上其中之一：${choices.join('、')}`,
  }),
};

export const muteTexts = {
  mute: { en: 'Stop this turn and keep me quiet here', zh: '停止这一轮，并让我在这里保持安静' },
  unmute: { en: 'Let me speak here again', zh: '让我恢复发言' },
  muted: (until: string | undefined): Text => ({
    en: `Muted until ${until ?? '/unmute'}. Results and one-off reminders will wait; commands and cards still work.`,
    zh: `已静音，直到 ${until ?? '/unmute'}。结果和一次性提醒会留到那时；命令和卡片照常可用。`,
  }),
  unmuted: { en: 'I am back.', zh: '我回来了。' },
  notMuted: { en: 'This chat is not muted.', zh: '本聊天没有静音。' },
};

export const historyTexts = {
  clear: { en: "Empty this chat's history and delete its subtasks", zh: '清空本聊天的历史并删除其子任务' },
  undo: { en: 'Take the last turn out of my history', zh: '把上一轮从我的历史中移除' },
  confirm: (who: string): Text => ({
    en: `🧹 Clear this chat? Only ${who} can confirm.`,
    zh: `🧹 清空本聊天？只有 ${who} 可以确认。`,
  }),
  whatGoes: (subtasks: number): Text => ({
    en: `I will forget every message${subtasks > 0 ? `, and delete the subtasks (${subtasks})` : ''}. Settings, saved notes, timers and files stay.`,
    zh: `我会忘记所有消息${subtasks > 0 ? `，并删除 ${subtasks} 个子任务` : ''}。设置、已存的笔记、定时任务和文件会保留。`,
  }),
  hasSubtasks: (count: number): Text => ({
    en: `/clear would delete this chat's subtasks (${count}), and that needs the right to delete_subtask. Ask the owner, or wait until they expire.`,
    zh: `/clear 会删除本聊天的 ${count} 个子任务，这需要 delete_subtask 的权限。请找主人，或等它们过期。`,
  }),
  tooManyCards: (minutes: number): Text => ({
    en: `This chat has had too many cards. Try again in ${minutes} minutes.`,
    zh: `本聊天的卡片太多了，请 ${minutes} 分钟后再试。`,
  }),
  cleared: { en: 'Cleared. We start afresh.', zh: '已清空，我们重新开始。' },
  undone: {
    en: 'The last turn is out of my history. What its tools did is not undone.',
    zh: '上一轮已从我的历史中移除，但其中工具做过的事不会撤销。',
  },
  nothingToUndo: { en: 'There is no turn to undo.', zh: '没有可以撤销的回合。' },
};

export const answerTexts = {
  approve: { en: 'Approve the open card', zh: '批准待处理的卡片' },
  deny: { en: 'Deny the open card', zh: '拒绝待处理的卡片' },
  noCard: { en: 'No approval card is open here.', zh: '这里没有待审批的卡片。' },
  notACard: { en: 'The message that you quoted is not one of my cards.', zh: '你引用的消息不是我的卡片。' },
  whichCard: (command: string): Text => ({
    en: `Several cards are open. Quote the one that you mean, or send /${command} ID:`,
    zh: `有多张卡片待处理。请引用其中一张，或发送 /${command} ID：`,
  }),
};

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

const kindsInChinese: Readonly<Record<string, string>> = {
  subtask: '子任务',
  job: '后台命令',
  workflow: '工作流',
  timer: '定时任务',
};

export const statusTexts = {
  status: { en: 'What I am doing in this chat', zh: '查看我在本聊天的状态' },
  whoami: { en: 'Your id, your level and the tools that it gives you', zh: '查看你的 ID、等级和可用的工具' },
  activity: {
    idle: { en: 'No turn is running.', zh: '当前没有进行中的回合。' },
    working: { en: 'A turn is running. /stop ends it.', zh: '有一轮正在进行，/stop 可停止。' },
    waiting: { en: 'A turn is waiting. /stop ends it.', zh: '有一轮正在等待，/stop 可停止。' },
  },
  muted: (until: string | undefined): Text => ({
    en: `Muted until ${until ?? '/unmute'}`,
    zh: `已静音，直到 ${until ?? '/unmute'}`,
  }),
  cards: (count: number): Text => ({ en: `Cards waiting for an answer: ${count}`, zh: `待回应的卡片：${count}` }),
  work(counts: Readonly<Record<string, number>>): Text {
    const kinds = Object.entries(counts);
    return {
      en: `In the background: ${kinds.map(([kind, count]) => `${count} ${kind}${count === 1 ? '' : 's'}`).join(', ')}`,
      zh: `后台：${kinds.map(([kind, count]) => `${count} 个${kindsInChinese[kind] ?? kind}`).join('、')}`,
    };
  },
  model: (name: string): Text => ({ en: `Model: ${name || 'none'}`, zh: `模型：${name || '未设置'}` }),
  context: (tokens: number): Text => ({
    en: `Context: ${figure(tokens)} tokens`,
    zh: `上下文：${figure(tokens)} token`,
  }),
  group: (place: string): Text => ({ en: `This group: ${place}`, zh: `本群：${place}` }),
  freeTools: (names: readonly string[]): Text => ({
    en: `Tools that I may use for you: ${names.join(', ')}`,
    zh: `我可以为你使用的工具：${names.join('、')}`,
  }),
  toolsOnCard: (names: readonly string[]): Text => ({
    en: `With the owner's approval: ${names.join(', ')}`,
    zh: `经主人批准后可用：${names.join('、')}`,
  }),
};
