import { commandTexts } from '../gateway/commands/texts.ts';
import { compose, type Text } from '../util/text.ts';

const states = {
  active: { sign: '⏳', en: 'running', zh: '运行中' },
  approval: { sign: '✋', en: 'waiting for approval', zh: '等待批准' },
  question: { sign: '✋', en: 'waiting for an answer', zh: '等待回答' },
  completed: { sign: '✅', en: 'completed', zh: '已完成' },
  error: { sign: '❌', en: 'failed', zh: '失败' },
  stopped: { sign: '⏹', en: 'stopped', zh: '已停止' },
};
type State = keyof typeof states;

export function duration(ms: number): Text {
  const seconds = Math.max(Math.round(ms / 1000), 0);
  if (seconds < 120) return { en: `${seconds} s`, zh: `${seconds} 秒` };
  const minutes = Math.round(seconds / 60);
  if (minutes < 120) return { en: `${minutes} min`, zh: `${minutes} 分钟` };
  const hours = Math.round(minutes / 60);
  return { en: `${hours} h`, zh: `${hours} 小时` };
}

export const taskTexts = {
  helpTasks: { en: 'List the background work', zh: '列出后台工作' },
  helpTask: {
    en: 'Show, stop or follow up one piece of background work',
    zh: '查看、停止一项后台工作，或给它追加消息',
  },
  none: { en: 'There is no background work for you to see.', zh: '没有你可以查看的后台工作。' },
  footer: {
    en: '/task ID shows one. Add "stop", or "say" and a follow-up.',
    zh: '/task ID 查看详情，后面可加 stop，或 say 和要追加的话。',
  },
  more: (count: number): Text => ({ en: `and ${count} more`, zh: `还有 ${count} 项` }),
  line: (task: {
    depth: number;
    name: string;
    id: string;
    kind: string;
    state: State;
    tookMs: number;
    detail?: string;
  }): Text =>
    compose((language) => {
      const { depth, name, id, kind, state, tookMs, detail } = task;
      const sort = kind !== 'subtask' && commandTexts.workKind(kind)[language];
      const facts = [name, sort, states[state][language], duration(tookMs)[language], detail, id];
      return `${'↳ '.repeat(depth)}${states[state].sign} ${facts.filter(Boolean).join(' · ')}`;
    }),

  task: (task: string): Text => ({ en: `Task: ${task}`, zh: `任务：${task}` }),
  result: (result: string): Text => ({ en: `Result:\n${result}`, zh: `结果：\n${result}` }),
  noResult: { en: 'It ended with nothing to say.', zh: '它结束时没有给出结果。' },
  withheld: {
    en: 'Its result is private: it draws on something that you may not read.',
    zh: '它的结果不公开：其中用到了你无权查看的内容。',
  },
  reason: (reason: string): Text => ({ en: `Reason: ${reason}`, zh: `原因：${reason}` }),
  stoppedBy: (name: string | undefined): Text => ({
    en: `Stopped by ${name ?? 'the model'}.`,
    zh: `由${name ? ` ${name} ` : '模型'}停止。`,
  }),
  incomplete: { en: 'It hit a limit, so the work may be unfinished.', zh: '它达到了上限，工作可能没有做完。' },
  worktree: (branch: string): Text => ({
    en: `Its changes are in the worktree of ${branch}.`,
    zh: `改动保存在分支 ${branch} 的工作树中。`,
  }),
  deleted: (name: string): Text => ({
    en: `${name} has been deleted. It left this:`,
    zh: `${name} 已被删除，留下的记录如下：`,
  }),

  stopping: (name: string): Text => ({ en: `Stopping ${name}.`, zh: `正在停止 ${name}。` }),
  told: (name: string): Text => ({
    en: `Sent to ${name}. Its answer will come here.`,
    zh: `已发给 ${name}，结果会发到这里。`,
  }),
  noSuchTask: (typed: string): Text => ({
    en: `There is no such task as ${typed}. /tasks lists them.`,
    zh: `没有 ${typed} 这项任务。发送 /tasks 查看列表。`,
  }),
  ambiguous: (ids: readonly string[]): Text => ({
    en: `That could be any of ${ids.join(', ')}. Give the id.`,
    zh: `可能是 ${ids.join('、')} 中的任何一个，请给出完整 ID。`,
  }),
  endedAlready: { en: 'It has already ended.', zh: '它已经结束了。' },
  notYours: {
    en: 'Someone else started it, so stopping it needs the right to stop_task.',
    zh: '这是别人启动的，停止它需要 stop_task 的权限。',
  },
  cannotBeTold: { en: 'Only a subtask that still exists takes follow-ups.', zh: '只有仍然存在的子任务才能追加消息。' },
  switchedOff: { en: 'Subtasks are switched off here (subtask.enabled).', zh: '这里已关闭子任务（subtask.enabled）。' },

  statusHeading: { en: 'Background work (/tasks has more):', zh: '后台工作（详情见 /tasks）：' },
  statusLine: (name: string, state: State, time: { since: string } | { tookMs: number }): Text =>
    compose((language) => {
      const when = 'since' in time ? { en: `since ${time.since}`, zh: `${time.since} 开始` } : duration(time.tookMs);
      return `${states[state].sign} ${name} · ${states[state][language]} · ${when[language]}`;
    }),
  statusCleared: { en: 'The background work was cleared.', zh: '后台工作已清除。' },
};
