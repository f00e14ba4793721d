// When each subtask and workflow under a session ran, on one axis.
import type { VNode } from 'preact';
import type { Bar, TimeChart } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showDuration } from '../data/language.ts';
import { useLive, useServerTime } from '../data/live.ts';
import { Legend, Loaded, Section } from '../parts/layout.tsx';
import { SessionLink, Time } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const shortestAxisMs = 1000;

function Row({ bar, start, length, now }: { bar: Bar; start: number; length: number; now: number }): VNode {
  const { name, sessionId, kind, phase, depth, state, startedAt, endedAt = now } = bar;
  const percent = (ms: number): string => `${(100 * ms) / length}%`;
  const stateName = say(vocabulary.states[state]);
  return (
    <li data-tone={state} style={{ '--depth': depth }}>
      <span class="clipped">
        {sessionId ? <SessionLink session={{ id: sessionId, name }} /> : <bdi>{name}</bdi>}{' '}
        <span class="small muted">{phase}</span>
      </span>
      <span class="track">
        <span
          class="bar"
          role="img"
          aria-label={stateName}
          title={stateName}
          data-kind={kind}
          style={{ left: percent(startedAt - start), width: percent(endedAt - startedAt) }}
        />
      </span>
      <span class="number small muted">{showDuration(endedAt - startedAt)}</span>
    </li>
  );
}

function Chart({ chart: { bars, now: lastRead } }: { chart: TimeChart }): VNode | undefined {
  const isRunning = bars.some(({ endedAt }) => endedAt === undefined);
  const now = useServerTime(lastRead, isRunning);
  if (bars.length === 0) return undefined;
  const start = Math.min(...bars.map(({ startedAt }) => startedAt));
  const length = Math.max(shortestAxisMs, ...bars.map(({ endedAt = now }) => endedAt - start));
  const entries = [...new Set(bars.map(({ state }) => state))].map((tone) => ({ tone, name: vocabulary.states[tone] }));
  return (
    <Section title={texts.sessions.chart} tools={<Legend entries={entries} />}>
      <ol class="panel time-chart">
        <li class="small muted" aria-hidden="true">
          <span />
          <span class="spread">
            <Time at={start} />
            <span class="halfway">+{showDuration(length / 2)}</span>
            <span>+{showDuration(length)}</span>
          </span>
        </li>
        {bars.map((bar) => (
          <Row key={bar.key} bar={bar} start={start} length={length} now={now} />
        ))}
      </ol>
    </Section>
  );
}

export function TimeChartSection({ id }: { id: string }): VNode {
  return <Loaded live={useLive<TimeChart>(route`/sessions/${id}/chart`)}>{(chart) => <Chart chart={chart} />}</Loaded>;
}
