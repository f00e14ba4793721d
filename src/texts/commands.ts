import type { Text } from './text.ts';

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
    en: 'Ask me anything; in a group, mention me or reply to me. I can hand long work to background subtasks.',
    zh: '有事直接问我；在群里请 @ 我或回复我。耗时的工作我可以交给后台子任务。',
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
    en: `${count} that others started will go on: stopping those needs the right to stop_task.`,
    zh: `其他人启动的 ${count} 项工作会继续：停止它们需要 stop_task 的权限。`,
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
