import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { messageOf } from '../../../util/errors.ts';
import type { Overview } from '../../shapes.ts';
import { useCell } from '../data/cell.ts';
import { botLanguage, chosenLanguage, language, say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { here } from '../data/location.ts';
import { Problem } from '../parts/loaded.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { Banner, ToastArea } from './notices.tsx';
import { Sidebar } from './sidebar.tsx';
import { viewNamed } from './views.ts';

/** A view that throws says so, and the menu goes on working. */
function Contained({ children }: { children: ComponentChildren }): ComponentChildren {
  const [error] = useErrorBoundary(console.error);
  return error ? <Problem>{say(texts.viewFailed(messageOf(error)))}</Problem> : children;
}

export function App(): VNode {
  const { view, id } = useCell(here);
  const { data: overview } = useLive<Overview>('/overview');
  const main = useRef<HTMLElement>(null);
  const { name, title, Component } = viewNamed(view);
  // Drawing the root again puts every text into the new language.
  useCell(chosenLanguage);
  useCell(botLanguage);

  useEffect(() => overview && botLanguage.set(overview.language), [overview?.language]);
  useEffect(() => void main.current?.scrollTo(0, 0), [id]);
  useEffect(() => {
    document.documentElement.lang = language() === 'zh' ? 'zh-Hans' : 'en';
    document.title = `${say(title)} · Errand`;
  });

  return (
    <>
      <button type="button" class="skip primary" onClick={() => main.current?.focus()}>
        {say(texts.skip)}
      </button>
      <Sidebar current={name} overview={overview} />
      <div class="stage">
        <Banner overview={overview} />
        <main key={name} ref={main} tabIndex={-1}>
          <Contained>
            <Component id={id} />
          </Contained>
        </main>
      </div>
      <ToastArea />
    </>
  );
}
