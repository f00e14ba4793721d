// What the console's server says. The page's own words are in `console-page.ts`.
import type { Text } from '../util/text.ts';

export const consoleTexts = {
  arrivedBefore: {
    en: 'This had arrived the first time, so it was not done again.',
    zh: '这个请求第一次就已送达，因此没有重复执行。',
  },
  notJson: { en: 'The body must be a JSON object.', zh: '请求体必须是 JSON 对象。' },
  badRequest: (problem: string): Text => ({ en: `The request is not valid: ${problem}`, zh: `请求无效：${problem}` }),
  badCursor: {
    en: 'The cursor must be the "next" of an earlier page.',
    zh: 'cursor 必须是前一页给出的 “next”。',
  },
  noRoute: (request: string): Text => ({
    en: `There is no route for ${request}. docs/api.md lists them.`,
    zh: `没有 ${request} 这个接口，接口列表见 docs/api.md。`,
  }),
  notFound: (id: string): Text => ({
    en: `There is no "${id}". It may have ended or been deleted.`,
    zh: `找不到“${id}”，它可能已经结束或被删除了。`,
  }),
  unavailable: (cause: string): Text => ({
    en: `Nothing can be stored just now. Try again shortly. ${cause}`,
    zh: `现在无法保存，请稍后再试。${cause}`,
  }),
  failed: { en: "That failed inside Errand. The bot's log says why.", zh: 'Errand 内部出错了，原因见日志。' },
  needsSession: {
    en: 'Every layer but the global one belongs to a session. Give its id as "session".',
    zh: '除全局层之外，每一层都属于某个会话。请用 “session” 给出它的 ID。',
  },
  hasNoTurn: {
    en: 'Only chats and subtasks take turns. Stop the whole of it instead.',
    zh: '只有聊天和子任务才有轮次，请改为整个停止。',
  },
  stopFirst: { en: 'This workflow is still running. Stop it first.', zh: '这个工作流还在运行，请先停止它。' },
  onlyChats: { en: 'Only a chat can be cleared.', zh: '只有聊天可以清空。' },
  clearing: { en: 'The history is being cleared.', zh: '正在清空历史。' },
  deleted: (name: string): Text => ({ en: `Deleted ${name}.`, zh: `已删除 ${name}。` }),
  retrying: { en: 'It is being sent again.', zh: '正在重新发送。' },
  notAnId: (typed: string): Text => ({
    en: `"${typed}" is not a person's id. Write it like telegram:1001; /whoami tells people theirs.`,
    zh: `“${typed}”不是用户 ID。请写成 telegram:1001 这样；用 /whoami 可以查看自己的 ID。`,
  }),
  onlyPretend: {
    en: 'A pretend member can have a level only in the playground group.',
    zh: '演练场里的虚拟成员只能在演练群里拥有等级。',
  },
};

/** What a deleted chat is told, and the owner too. */
export const deletionTexts = {
  heading: {
    en: 'The owner has deleted all that I kept of this chat. Settings and levels stay.',
    zh: '主人删除了我保存的本聊天的全部内容。设置和等级会保留。',
  },
  notes: (count: number): Text => ({ en: `Notes erased: ${count}.`, zh: `已删除 ${count} 条笔记。` }),
  schedules: (count: number): Text => ({
    en: `Reminders and other schedules cancelled: ${count}. Set again any that are still wanted.`,
    zh: `已取消 ${count} 项提醒或定时任务，仍然需要的请重新设置。`,
  }),
  schedule: (who: string, timing: Text): Text => ({ en: `• ${who}: ${timing.en}`, zh: `• ${who}：${timing.zh}` }),
  unmuted: (held: number): Text => ({
    en: `The chat is no longer muted.${held > 0 ? ` Held messages dropped: ${held}.` : ''}`,
    zh: `本聊天已解除静音。${held > 0 ? `静音期间积压的 ${held} 条消息已丢弃。` : ''}`,
  }),
};
