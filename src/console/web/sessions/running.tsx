// The turns, subtasks, workflows and shell jobs that are under way, in every chat.
import type { VNode } from 'preact';
import type { RunningTask, Tasks } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showDuration, wordFor } from '../data/language.ts';
import { useLive, useServerTime } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Empty, Section } from '../parts/layout.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { nameOf, namesOf, SessionLink, StateBadge } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

function Task({ task, now }: { task: RunningTask; now: number }): VNode {
  const { id, kind, chat, depth, people, detail, startedAt, waitingFor } = task;
  const facts = [wordFor(vocabulary.kinds, kind), kind !== 'turn' && nameOf(chat), namesOf(people), detail];
  return (
    <li style={{ '--depth': depth }}>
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
  if (items.length === 0) return <Empty text={texts.running.none} />;
  return (
    <ul class="panel rows">
      {items.map((task) => (
        <Task key={task.id} task={task} now={now} />
      ))}
      {truncated && <li class="muted">{say(texts.running.truncated)}</li>}
    </ul>
  );
}

export function Running(): VNode {
  return (
    <Section title={texts.running.title}>
      <Loaded live={useLive<Tasks>('/tasks')}>{(tasks) => <TaskList tasks={tasks} />}</Loaded>
    </Section>
  );
}
