// What a session read, said and called, oldest first.
import type { ComponentChildren, VNode } from 'preact';
import type { Moment, Page, Part } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showCount, wordFor } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { Disclosure, Empty, Section } from '../parts/layout.tsx';
import { Loaded, ShowMore } from '../parts/loaded.tsx';
import { namesOf, Time } from '../parts/marks.tsx';
import { Scrollback } from '../parts/scrollback.tsx';
import { StyledText } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import { type Entry, entriesOf } from './entries.ts';
import { ToolCall } from './tool-call.tsx';

function Parts({ parts }: { parts: readonly Part[] }): VNode[] {
  return parts.map(({ frame, text }, index) => (
    <p key={index} class="prose part" data-frame={frame}>
      {text}
    </p>
  ));
}

function Content({ entry }: { entry: Entry }): ComponentChildren {
  switch (entry.type) {
    case 'input':
      return (
        <>
          <h3>{entry.source === 'message' ? namesOf(entry.people) : wordFor(vocabulary.sources, entry.source)}</h3>
          <Parts parts={entry.parts} />
        </>
      );
    case 'reply': {
      const { input, cacheRead, output } = entry.usage;
      const tokens = texts.timeline.tokens(showCount(input), showCount(cacheRead), showCount(output));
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
        <Disclosure summary={texts.timeline.note}>
          <Parts parts={entry.parts} />
        </Disclosure>
      );
    case 'failed':
      return <p class="problem">{say(entry.reason)}</p>;
    case 'stopped':
      return <p class="muted">{say(texts.timeline.stopped(entry.by))}</p>;
    default:
      return <p class="muted">{say(texts.timeline[entry.type])}</p>;
  }
}

export function Timeline({ id }: { id: string }): VNode {
  const live = useLivePages<Page<Moment>>(route`/sessions/${id}/timeline`);
  return (
    <Section title={texts.timeline.title}>
      <Loaded live={live}>
        {({ items, next }) =>
          items.length === 0 && !next ? (
            <Empty text={texts.timeline.none} />
          ) : (
            <div class="panel timeline">
              <Scrollback label={texts.timeline.title}>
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
