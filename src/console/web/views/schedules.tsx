import type { VNode } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import type { ScheduleLine } from '../../shapes.ts';
import { useAct } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Section, View } from '../parts/layout.tsx';
import { nameOf, SessionLink, Time } from '../parts/marks.tsx';
import { type Column, LiveTable } from '../parts/table.tsx';
import { Running } from '../sessions/running.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

export const schedulesTexts = {
  title: { en: 'Schedules', zh: '定时任务' },
  about: { en: 'What is set for later, and what is running now.', zh: '安排在以后的事，以及正在运行的工作。' },
  later: { en: 'Reminders, jobs, loops, watches and hooks', zh: '提醒、定时任务、循环、监视和网络钩子' },
  none: {
    en: 'Nothing is scheduled. In any chat, try "remind me at 18:00 to call Sam".',
    zh: '还没有安排。可以在任意聊天里说“18:00 提醒我给小王打电话”。',
  },
  run: { en: 'Run now', zh: '立即运行' },
  pause: { en: 'Pause', zh: '暂停' },
  resume: { en: 'Resume', zh: '恢复' },
  edit: { en: 'Edit', zh: '修改' },
  fields: {
    prompt: { en: 'Prompt or text', zh: '提示或内容' },
    when: { en: 'When', zh: '时间' },
    until: { en: 'Until (a date, or "never")', zh: '截止（日期或“never”）' },
  },
  confirmDelete: { en: 'Delete this schedule? It will not fire again.', zh: '删除这项安排？它将不再触发。' },
};

type Field = keyof typeof schedulesTexts.fields;

/** Only the fields that were changed are sent, since a new prompt can change whom the schedule acts as. */
function EditButton({ line: { id, text, when, until } }: { line: ScheduleLine }): VNode {
  const [act, busy] = useAct();
  const [changes, setChanges] = useState<Partial<Record<Field, string>>>();
  const dialog = useRef<HTMLDialogElement>(null);
  const formId = useId();
  const stored = { prompt: text, when, until };

  function open(): void {
    setChanges(changes ?? {});
    dialog.current?.showModal();
  }
  function cancel(): void {
    setChanges(undefined);
    dialog.current?.close();
  }
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    const changed = Object.entries(changes ?? {}).filter(([field, value]) => value !== stored[field as Field]);
    // An open dialog would cover the answer. What was typed stays, and comes back if it was refused.
    dialog.current?.close();
    if (changed.length === 0 || (await act(route`/schedules/${id}/edit`, Object.fromEntries(changed))))
      setChanges(undefined);
  }
  function input(field: Field): VNode {
    const onInput = (event: Event): void =>
      setChanges({ ...changes, [field]: (event.target as HTMLInputElement).value });
    const props = { id: `${formId}-${field}`, value: changes?.[field] ?? stored[field], onInput };
    return (
      <div key={field} class="stack">
        <label for={props.id}>{say(schedulesTexts.fields[field])}</label>
        {field === 'prompt' ? <textarea rows={5} {...props} /> : <input {...props} />}
      </div>
    );
  }
  return (
    <>
      <button type="button" aria-busy={busy} onClick={open}>
        {say(schedulesTexts.edit)}
      </button>
      <dialog ref={dialog} aria-label={say(schedulesTexts.edit)}>
        <form class="column" onSubmit={save}>
          {(Object.keys(stored) as Field[]).filter((field) => changes && stored[field] !== undefined).map(input)}
          <div class="cluster">
            <button type="button" onClick={cancel}>
              {say(texts.cancel)}
            </button>
            <button type="submit" class="primary">
              {say(texts.save)}
            </button>
          </div>
        </form>
      </dialog>
    </>
  );
}

function Actions({ line }: { line: ScheduleLine }): VNode {
  const toggle = line.paused ? 'resume' : 'pause';
  const path = (verb: string): string => route`/schedules/${line.id}/${verb}`;
  return (
    <div class="cluster">
      <ActionButton label={schedulesTexts.run} path={path('run')} />
      <ActionButton label={schedulesTexts[toggle]} path={path(toggle)} />
      <EditButton line={line} />
      <ActionButton label={texts.delete} path={path('delete')} confirm={schedulesTexts.confirmDelete} />
    </div>
  );
}

const columns: Column<ScheduleLine>[] = [
  {
    title: texts.columns.what,
    look: 'wide',
    cell: (line) => (
      <>
        {line.source && <code>{line.source}</code>}
        <p class="prose">{line.text}</p>
        <p class="small muted">{`${say(vocabulary.scheduleKinds[line.kind])} · ${say(line.timing)}`}</p>
        <Actions line={line} />
      </>
    ),
  },
  { title: texts.columns.next, cell: ({ nextAt }) => nextAt !== undefined && <Time at={nextAt} /> },
  { title: texts.columns.chat, cell: ({ session }) => <SessionLink session={session} /> },
  { title: texts.columns.who, cell: ({ person }) => nameOf(person) },
];

export function Schedules(): VNode {
  return (
    <View title={schedulesTexts.title} about={schedulesTexts.about}>
      <Section title={schedulesTexts.later}>
        <LiveTable path="/schedules" columns={columns} empty={schedulesTexts.none} />
      </Section>
      <Running />
    </View>
  );
}
