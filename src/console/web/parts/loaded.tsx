import type { ComponentChildren, VNode } from 'preact';
import { say } from '../data/language.ts';
import type { Live, LivePages } from '../data/live.ts';
import { pageTexts as texts } from '../texts/page.ts';

export function Problem({ children }: { children: ComponentChildren }): VNode {
  return (
    <p class="problem" role="alert">
      {children}
    </p>
  );
}

/** Shows the data once it is there, and why if it is not. */
export function Loaded<Data>({
  live: { data, failure },
  children,
}: {
  live: Live<Data>;
  children: (data: Data) => ComponentChildren;
}): VNode {
  // A lost connection or token has one banner for the whole page.
  const hasBanner = failure?.status === undefined || failure.status === 401;
  return (
    <>
      {failure && !hasBanner && <Problem>{say(failure.text)}</Problem>}
      {data && children(data)}
      {!data && hasBanner && <p class="loading">{say(failure ? texts.notLoaded : texts.loading)}</p>}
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
