// The words that several views of the page share.
import type { Text } from '../../../util/text.ts';

export const pageTexts = {
  languageName: { en: 'English', zh: '中文' },
  theme: { en: 'Light or dark', zh: '浅色或深色' },
  skip: { en: 'Skip the menu', zh: '跳过菜单' },
  loading: { en: 'Loading…', zh: '加载中…' },
  notLoaded: { en: 'This will load once Errand answers.', zh: '连上 Errand 后会自动加载。' },
  showMore: { en: 'Show more', zh: '显示更多' },
  noMatch: { en: 'Nothing matches that.', zh: '没有匹配的结果。' },
  openSession: { en: 'Open session', zh: '打开会话' },
  send: { en: 'Send', zh: '发送' },
  save: { en: 'Save', zh: '保存' },
  stop: { en: 'Stop', zh: '停止' },
  delete: { en: 'Delete', zh: '删除' },
  cancel: { en: 'Cancel', zh: '取消' },
  dismiss: { en: 'Dismiss', zh: '关闭' },
  unreachable: { en: 'Errand did not answer. Is it still running?', zh: 'Errand 没有响应。它还在运行吗？' },
  lost: {
    en: 'Errand is not answering, so what you see may be out of date. Trying again…',
    zh: 'Errand 没有响应，页面内容可能已过时。正在重试…',
  },
  signedOut: {
    en: 'This browser is not signed in. Open the link that "errand start" prints.',
    zh: '这个浏览器尚未登录。请打开 “errand start” 打印的链接。',
  },
  noModel: {
    en: 'No model is connected, so a rule-based demo guide answers here. "errand setup" connects one.',
    zh: '尚未接入模型，这里由按规则回答的演示向导应答。运行 “errand setup” 即可接入。',
  },
  viewFailed: (cause: string): Text => ({
    en: `This view could not be drawn. Reload the page. (${cause})`,
    zh: `无法显示这个页面，请刷新。（${cause}）`,
  }),
  units: {
    days: { en: 'd', zh: '天' },
    hours: { en: 'h', zh: '小时' },
    minutes: { en: 'm', zh: '分' },
    seconds: { en: 's', zh: '秒' },
  },
  columns: {
    when: { en: 'When', zh: '时间' },
    next: { en: 'Next', zh: '下次' },
    who: { en: 'Who', zh: '用户' },
    what: { en: 'What', zh: '内容' },
    chat: { en: 'Chat', zh: '聊天' },
    event: { en: 'Event', zh: '事件' },
    card: { en: 'Card', zh: '卡片' },
  },
  sessions: {
    title: { en: 'Sessions', zh: '会话' },
    about: { en: 'Every chat, with the work that it has handed out.', zh: '所有聊天，以及它们派出去的工作。' },
    all: { en: 'All sessions', zh: '全部会话' },
    none: {
      en: 'Nobody has spoken to the bot yet. Its chats and their subtasks will appear here.',
      zh: '还没有人和机器人说过话。聊天和子任务会显示在这里。',
    },
    tryPlayground: { en: 'Try the playground', zh: '去演练场试试' },
    tryChat: { en: 'Chat with it', zh: '和它聊聊' },
    gone: {
      en: 'This session is gone. A subtask deletes itself once it has been idle for a while.',
      zh: '这个会话已不存在。子任务闲置一段时间后会自行删除。',
    },
    under: (name: string): Text => ({ en: `Work under ${name}`, zh: `${name} 下的工作` }),
    stopTurn: { en: 'Stop turn', zh: '停止本轮' },
    stopAll: { en: 'Stop all', zh: '全部停止' },
    clear: { en: 'Clear', zh: '清空' },
    confirmClear: (name: string): Text => ({
      en: `Empty the history of "${name}" and delete its subtasks? Its settings stay.`,
      zh: `清空“${name}”的历史并删除它的子任务？设置会保留。`,
    }),
    confirmDeleteChat: (name: string): Text => ({
      en: `Delete "${name}" with its history, notes, reminders and all the work under it? Its people are told what is cancelled, and a mute ends. Settings and levels stay. This cannot be undone.`,
      zh: `删除“${name}”及其历史、笔记、提醒和它下面的全部工作？聊天里的人会得知哪些被取消，静音也会解除。设置和等级会保留。此操作无法撤销。`,
    }),
    confirmDelete: (name: string): Text => ({
      en: `Delete "${name}" with its history and all the work under it? This cannot be undone.`,
      zh: `删除“${name}”及其历史和它下面的全部工作？此操作无法撤销。`,
    }),
    task: { en: 'Task', zh: '任务' },
    result: { en: 'Result', zh: '结果' },
    script: { en: 'Script', zh: '脚本' },
    followUp: { en: 'Send a follow-up', zh: '发送追加消息' },
    chart: { en: 'Time chart', zh: '时间图' },
  },
  settings: {
    title: { en: 'Settings', zh: '设置' },
    about: {
      en: 'The global layer, which is saved in the config file. Pick a chat to see its other layers.',
      zh: '这是全局层，保存在配置文件里。选择一个聊天可以查看它的其他层。',
    },
    aboutLayers: {
      en: 'The narrowest layer wins: session, place, chat type, platform, then global.',
      zh: '范围最小的层优先：依次是会话、群组、聊天类型、平台、全局。',
    },
    scope: { en: 'Settings of', zh: '设置范围' },
    everyChat: { en: 'Every chat', zh: '所有聊天' },
    search: { en: 'Find a setting', zh: '查找设置' },
    layer: { en: 'Layer', zh: '层' },
    choose: { en: 'Choose…', zh: '请选择…' },
    reset: { en: 'Reset', zh: '重置' },
  },
};
