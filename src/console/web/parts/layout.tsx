// The frames that every view is built from.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { Cell } from '../data/cell.ts';
import { say } from '../data/language.ts';
import type { Live, LivePages } from '../data/live.ts';
import { pageTexts as texts } from '../texts/page.ts';

interface Framing {
  title: Text;
  /** Controls beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

/** A view that `fills` the screen scrolls in its own parts. */
export function View({ title, about, tools, fills, children }: Framing & { about: Text; fills?: boolean }): VNode {
  return (
    <div class={fills ? 'view column fills' : 'view column'}>
      <header class="view-head spread">
        <div>
          <h1>{say(title)}</h1>
          <p class="muted">{say(about)}</p>
        </div>
        {tools}
      </header>
      {children}
    </div>
  );
}

export function Section({ title, tools, children }: Framing): VNode {
  return (
    <section class="section stack" aria-label={say(title)} tabIndex={-1}>
      <header class="spread">
        <h2 class="eyebrow">{say(title)}</h2>
        {tools}
      </header>
      {children}
    </section>
  );
}

export function Empty({ text, children }: { text: Text; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <p>{say(text)}</p>
      {children && <div class="cluster">{children}</div>}
    </div>
  );
}

export function Figures({ figures }: { figures: readonly (readonly [name: Text, value: string])[] }): VNode {
  return (
    <dl class="figures">
      {figures.map(([name, value]) => (
        <div key={name.en} class="panel">
          <dt class="muted">{say(name)}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

/** Says what each colour of a chart stands for. */
export function Legend({ entries }: { entries: readonly { tone: string; name: Text }[] }): VNode {
  return (
    <span class="legend">
      {entries.map(({ tone, name }) => (
        <span key={tone} data-tone={tone}>
          {say(name)}
        </span>
      ))}
    </span>
  );
}

export function Disclosure({ summary, children }: { summary: Text | string; children: ComponentChildren }): VNode {
  return (
    <details class="disclosure">
      <summary class="muted">{say(summary)}</summary>
      {children}
    </details>
  );
}

export function Problem({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

interface LoadedProps<Data> {
  live: Live<Data>;
  children(data: Data): ComponentChildren;
}

/** Shows the data once it is there, and why if it is not. */
export function Loaded<Data>({ live: { data, failure }, children }: LoadedProps<Data>): VNode {
  // A lost connection or token has one banner for the whole page.
  const hasBanner = failure?.status === undefined || failure.status === 401;
  return (
    <>
      {failure && !hasBanner && <Problem>{say(failure.text)}</Problem>}
      {data && children(data)}
      {!data && hasBanner && <p class="loading muted">{say(failure ? texts.notLoaded : texts.loading)}</p>}
    </>
  );
}

export function ShowMore({ live: { showMore } }: { live: LivePages<unknown> }): VNode | undefined {
  return (
    showMore && (
      <button type="button" class="quiet more" onClick={showMore}>
        {say(texts.showMore)}
      </button>
    )
  );
}

/** The name of the composer that has just sent a message. */
export const sentFrom = new Cell('');

interface ScrollbackProps {
  label: Text;
  /** A message from the composer of this name brings the end into view. */
  follows: string;
  children: ComponentChildren;
}

/** Starts at its end and stays there as lines arrive, unless one has scrolled away. The style sheet does that. */
export function Scrollback({ label, follows, children }: ScrollbackProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  function showEnd(): void {
    // The box is laid out from its end, so that is where 0 lies.
    box.current?.scrollTo({ top: 0 });
    box.current?.scrollIntoView({ block: 'end' });
  }
  useEffect(() => sentFrom.watch((name) => name === follows && showEnd()), [follows]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what it can reach.
    <div ref={box} class="scrollback" role="log" aria-label={say(label)} tabIndex={0}>
      <div>{children}</div>
    </div>
  );
}
