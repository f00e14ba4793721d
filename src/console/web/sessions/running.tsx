// The turns, subtasks, workflows and shell jobs that are under way, in every chat.
import type { VNode } from 'preact';
import type { RunningTask, Tasks } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showDuration, wordFor } from '../data/language.ts';
import { useLive, useServerTime } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Empty, Loaded, Section } from '../parts/layout.tsx';
import { nameOf, namesOf, SessionLink, StateBadge } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const runningTexts = {
  title: { en: 'Running now', zh: '正在运行' },
  none: {
    en: 'Nothing is running. Turns, subtasks, workflows and shell jobs show here while they last.',
    zh: '现在没有工作在运行。进行中的轮次、子任务、工作流和后台命令会显示在这里。',
  },
  truncated: { en: 'More chats are at work than are listed.', zh: '还有更多聊天正在工作，未全部列出。' },
};

function Task({ task, now }: { task: RunningTask; now: number }): VNode {
  const { id, kind, chat, depth, people, detail, startedAt, waitingFor } = task;
  const facts = [wordFor(vocabulary.kinds, kind), kind !== 'turn' && nameOf(chat), namesOf(people), detail];
  return (
    <li class="cluster" style={{ '--depth': depth }}>
      <div class="grows">
        {kind === 'job' ? <code>{nameOf(task)}</code> : <SessionLink session={task} />}
        <p class="small muted">{facts.filter(Boolean).join(' · ')}</p>
      </div>
      <StateBadge state="active" waitingFor={waitingFor} />
      <span class="number small muted">{showDuration(now - startedAt)}</span>
      <ActionButton label={texts.stop} path={route`/tasks/${id}/stop`} body={{ turn: kind === 'turn' }} />
    </li>
  );
}

function TaskList({ tasks: { items, truncated, now: lastRead } }: { tasks: Tasks }): VNode {
  const now = useServerTime(lastRead, items.length > 0);
  if (items.length === 0) return <Empty text={runningTexts.none} />;
  return (
    <ul class="panel rows">
      {items.map((task) => (
        <Task key={task.id} task={task} now={now} />
      ))}
      {truncated && <li class="cluster muted">{say(runningTexts.truncated)}</li>}
    </ul>
  );
}

export function Running(): VNode {
  return (
    <Section title={runningTexts.title}>
      <Loaded live={useLive<Tasks>('/tasks')}>{(tasks) => <TaskList tasks={tasks} />}</Loaded>
    </Section>
  );
}
