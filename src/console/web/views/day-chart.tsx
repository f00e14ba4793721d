// A column for each day, stacked from one or more series.
import type { VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import type { UsageView } from '../../shapes.ts';
import { say, showDay } from '../data/language.ts';
import { Section } from '../parts/layout.tsx';

type Day = UsageView['days'][number];

export interface Series {
  name: Text;
  /** Picks its colour. */
  tone: 'cached' | 'written' | 'fresh' | 'output';
  of(day: Day): number;
}

interface Props {
  title: Text;
  days: readonly Day[];
  series: readonly Series[];
  show(value: number): string;
  /** The top of the axis. By default, a round number above the tallest column. */
  top?: number;
}

const labelEvery = 7;

function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return Math.max(1, Math.ceil(value / unit)) * unit;
}

export function DayChart({ title, days, series, show, top: given }: Props): VNode {
  const top = given ?? roundUp(Math.max(...days.map((day) => series.reduce((sum, { of }) => sum + of(day), 0))));
  const describe = (day: Day): string =>
    [showDay(day.day), ...series.map(({ name, of }) => `${say(name)}: ${show(of(day))}`)].join('\n');
  const legend = series.length > 1 && (
    <span class="legend">
      {series.map(({ name, tone }) => (
        <span key={tone} data-tone={tone}>
          {say(name)}
        </span>
      ))}
    </span>
  );
  return (
    <Section title={title} tools={legend}>
      <div class="panel day-chart small muted">
        <div class="axis" aria-hidden="true">
          <span>{show(top)}</span>
          <span>{show(top / 2)}</span>
          <span>{show(0)}</span>
        </div>
        <div class="columns">
          {days.map((day, index) => (
            <div key={day.day} role="img" aria-label={describe(day)} title={describe(day)}>
              {series.map(({ tone, of }) => (
                <span key={tone} data-tone={tone} style={{ height: `${(100 * of(day)) / top}%` }} />
              ))}
              {(days.length - 1 - index) % labelEvery === 0 && <small>{showDay(day.day)}</small>}
            </div>
          ))}
        </div>
      </div>
    </Section>
  );
}
