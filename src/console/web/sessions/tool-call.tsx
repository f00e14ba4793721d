import type { VNode } from 'preact';
import { say, showDuration } from '../data/language.ts';
import { Icon } from '../parts/icon.tsx';
import { Badge, namesOf, type Tone } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import type { CallEntry, CallMoment } from './entries.ts';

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

const stageOf = (moment: CallMoment): Stage => (moment.type === 'result' ? moment.outcome : moment.type);

/** A model may send arguments that are no JSON object. They are shown as they came. */
function fieldsOf(input: string): [name: string, value: string][] {
  try {
    const parsed = JSON.parse(input);
    if (parsed?.constructor !== Object) return [['', input]];
    return Object.entries(parsed).map(([name, value]) => [
      name,
      typeof value === 'string' ? value : JSON.stringify(value, undefined, 2),
    ]);
  } catch {
    return [['', input]];
  }
}

export function ToolCall({ entry: { at, moments } }: { entry: CallEntry }): VNode {
  const call = moments.find((moment) => moment.type === 'call');
  const result = moments.findLast((moment) => moment.type === 'result');
  const cleared = moments.findLast((moment) => moment.type === 'cleared');
  const hadCard = moments.some(({ type }) => type === 'held');
  const stage = moments.map(stageOf).at(-1) ?? 'call';
  const fields = call ? fieldsOf(call.input) : [];
  return (
    <details class="tool-call">
      <summary>
        <Icon name="chevron" />
        <code>{call?.name ?? say(texts.timeline.earlierCall)}</code>
        <span class="clipped grows muted">{fields[0]?.[1]}</span>
        {hadCard && cleared && <span class="stamp">{say(texts.timeline.approved)}</span>}
        <Badge tone={tones[stage]}>{say(vocabulary.callStages[stage])}</Badge>
      </summary>
      <dl>
        {fields.map(([name, value]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <pre>{value}</pre>
            </dd>
          </div>
        ))}
        {cleared && (
          <div>
            <dt>{say(texts.timeline.ranAs)}</dt>
            <dd>{namesOf(cleared.people)}</dd>
          </div>
        )}
        {result && (
          <div>
            <dt>
              {say(texts.sessions.result)} · {showDuration(result.at - at)}
            </dt>
            <dd>
              <pre>{result.text}</pre>
            </dd>
          </div>
        )}
      </dl>
    </details>
  );
}
