// What a session read, said and called, oldest first. The steps of each tool call are gathered into one entry.

import type { ComponentChildren, VNode } from 'preact';
import { parseJson } from '../../../util/json.ts';
import type { Text } from '../../../util/text.ts';
import type { Page, Part, TimelineItem } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showCount, showDuration, wordFor } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { Icon } from '../parts/icon.tsx';
import { Disclosure, Empty, Loaded, Scrollback, Section, ShowMore } from '../parts/layout.tsx';
import { Badge, namesOf, Time, type Tone } from '../parts/marks.tsx';
import { StyledText, withLinks } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const timelineTexts = {
  title: { en: 'Timeline', zh: '时间线' },
  none: { en: 'Nothing has happened here yet.', zh: '这里还没有任何记录。' },
  note: { en: 'Note to the model', zh: '给模型的提示' },
  earlierCall: { en: 'An earlier call', zh: '先前的调用' },
  unread: { en: 'Not read yet', zh: '尚未读取' },
  approved: { en: 'Approved', zh: '已批准' },
  ranAs: { en: 'Ran as', zh: '运行身份' },
  checkpoint: { en: 'The history was compacted or cleared.', zh: '历史已被压缩或清空。' },
  rewound: { en: 'The last turn was undone.', zh: '上一轮已撤销。' },
  stopped: (by?: string): Text =>
    by ? { en: `Stopped by ${by}.`, zh: `已被 ${by} 停止。` } : { en: 'Stopped.', zh: '已停止。' },
  tokens: (input: string, cached: string, output: string): Text => ({
    en: `${input} in (${cached} cached), ${output} out`,
    zh: `输入 ${input}（缓存 ${cached}），输出 ${output}`,
  }),
};

type CallItem = Extract<TimelineItem, { call: string }>;

interface CallEntry {
  type: 'tool';
  key: string;
  at: number;
  /** Oldest first. The call itself may lie on a page that is not shown. */
  steps: CallItem[];
}

type Entry = CallEntry | Exclude<TimelineItem, CallItem>;

/** Takes the newest first, as the API gives them, and gives the oldest first. */
function entriesOf(steps: readonly TimelineItem[]): Entry[] {
  const entries: Entry[] = [];
  const calls = new Map<string, CallEntry>();
  for (const step of steps.toReversed()) {
    if (!('call' in step)) {
      const last = entries.at(-1);
      if (step.type === 'note' && last?.type === 'note')
        entries.splice(-1, 1, { ...last, parts: [...last.parts, ...step.parts] });
      else if (step.type !== 'reply' || step.text.text) entries.push(step);
      continue;
    }
    // Some providers use the same id in every reply.
    let entry = step.type === 'call' ? undefined : calls.get(step.call);
    if (!entry) {
      entry = { type: 'tool', key: step.key, at: step.at, steps: [] };
      calls.set(step.call, entry);
      entries.push(entry);
    }
    entry.steps.push(step);
  }
  return entries;
}

type Stage = keyof typeof vocabulary.callStages;

const tones: Readonly<Record<Stage, Tone>> = {
  call: 'active',
  cleared: 'active',
  parked: 'active',
  held: 'waiting',
  detached: 'idle',
  ok: 'completed',
  error: 'error',
  refused: 'error',
  stopped: 'stopped',
};

const stageOf = (step: CallItem): Stage => (step.type === 'result' ? step.outcome : step.type);

/** A model may send arguments that are no JSON object. They are shown as they came. */
function fieldsOf(input: string): [name: string, value: string][] {
  const parsed = parseJson(input);
  if (parsed?.constructor !== Object) return [['', input]];
  const show = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value, undefined, 2));
  return Object.entries(parsed).map(([name, value]) => [name, show(value)]);
}

function Fact({ name, value }: { name: string; value: ComponentChildren }): VNode {
  return (
    <div>
      <dt class="muted">{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function ToolCall({ entry: { at, steps } }: { entry: CallEntry }): VNode {
  const call = steps.find((step) => step.type === 'call') ?? steps[0]?.of;
  const result = steps.findLast((step) => step.type === 'result');
  const cleared = steps.findLast((step) => step.type === 'cleared');
  const hadCard = steps.some(({ type }) => type === 'held');
  const stage = steps.map(stageOf).at(-1) ?? 'call';
  const fields = call ? fieldsOf(call.input) : [];
  return (
    <details class="tool-call">
      <summary class="row">
        <Icon name="chevron" />
        <code>{call?.name ?? say(timelineTexts.earlierCall)}</code>
        <span class="clipped grows muted">{fields[0]?.[1]}</span>
        {hadCard && cleared && <span class="stamp">{say(timelineTexts.approved)}</span>}
        <Badge tone={tones[stage]}>{say(vocabulary.callStages[stage])}</Badge>
      </summary>
      <dl class="stack">
        {fields.map(([name, value]) => (
          <Fact key={name} name={name} value={<pre>{value}</pre>} />
        ))}
        {cleared && <Fact name={say(timelineTexts.ranAs)} value={namesOf(cleared.people)} />}
        {result && (
          <Fact
            name={`${say(texts.sessions.result)} · ${showDuration(result.at - at)}`}
            value={<pre>{result.text}</pre>}
          />
        )}
      </dl>
    </details>
  );
}

function Parts({ parts }: { parts: readonly Part[] }): VNode[] {
  return parts.map(({ frame, text }, index) => (
    <p key={index} class="prose part" data-frame={frame}>
      {withLinks(text)}
    </p>
  ));
}

/** Errand's own words to the model are folded away. */
function Input({ source, people, parts, unread }: Extract<Entry, { type: 'input' }>): VNode {
  const notices = parts.filter(({ frame }) => frame === 'notice');
  return (
    <>
      <h3>
        {source === 'message' ? namesOf(people) : wordFor(vocabulary.sources, source)}{' '}
        {unread && <Badge tone="waiting">{say(timelineTexts.unread)}</Badge>}
      </h3>
      <Parts parts={parts.filter((part) => !notices.includes(part))} />
      {notices.length > 0 && (
        <Disclosure summary={timelineTexts.note}>
          <Parts parts={notices} />
        </Disclosure>
      )}
    </>
  );
}

function Content({ entry }: { entry: Entry }): ComponentChildren {
  switch (entry.type) {
    case 'input':
      return <Input {...entry} />;
    case 'reply': {
      const { input, cacheRead, output } = entry.usage;
      const tokens = timelineTexts.tokens(showCount(input), showCount(cacheRead), showCount(output));
      return (
        <>
          <h3>
            Errand <span class="small muted">{`${entry.model} · ${say(tokens)}`}</span>
          </h3>
          <StyledText styled={entry.text} />
        </>
      );
    }
    case 'tool':
      return <ToolCall entry={entry} />;
    case 'note':
      return (
        <Disclosure summary={timelineTexts.note}>
          <Parts parts={entry.parts} />
        </Disclosure>
      );
    case 'failed':
      return <p class="problem">{say(entry.reason)}</p>;
    case 'stopped':
      return <p class="muted">{say(timelineTexts.stopped(entry.by))}</p>;
    default:
      return <p class="muted">{say(timelineTexts[entry.type])}</p>;
  }
}

export function Timeline({ id }: { id: string }): VNode {
  const live = useLivePages<Page<TimelineItem>>(route`/sessions/${id}/timeline`);
  return (
    <Section title={timelineTexts.title}>
      <Loaded live={live}>
        {({ items, next }) =>
          items.length === 0 && !next ? (
            <Empty text={timelineTexts.none} />
          ) : (
            <div class="panel timeline">
              <Scrollback label={timelineTexts.title} follows={id}>
                <ShowMore live={live} />
                <ol>
                  {entriesOf(items).map((entry) => (
                    <li key={entry.key} data-type={entry.type}>
                      <Time at={entry.at} />
                      <div>
                        <Content entry={entry} />
                      </div>
                    </li>
                  ))}
                </ol>
              </Scrollback>
            </div>
          )
        }
      </Loaded>
    </Section>
  );
}
