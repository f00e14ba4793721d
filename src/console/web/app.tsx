// The frame of the page: the menu, the banner, the toast and the view that is open.

import type { ComponentChildren, FunctionComponent, VNode } from 'preact';
import { useEffect, useErrorBoundary, useLayoutEffect, useRef } from 'preact/hooks';
import { messageOf } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import type { Overview } from '../shapes.ts';
import { toast } from './data/actions.ts';
import { remembered, useCell } from './data/cell.ts';
import { botLanguage, chosenLanguage, language, ownNames, say } from './data/language.ts';
import { connection, useLive } from './data/live.ts';
import { goTo, here, linkTo } from './data/location.ts';
import logo from './logo.svg';
import { Icon, IconButton, type IconName } from './parts/icon.tsx';
import { Problem } from './parts/layout.tsx';
import { Badge } from './parts/marks.tsx';
import { setupTexts } from './setup/texts.ts';
import { pageTexts as texts } from './texts/page.ts';
import { vocabulary } from './texts/words.ts';
import { Approvals, approvalsTexts } from './views/approvals.tsx';
import { Chat, chatTexts, Playground, playgroundTexts } from './views/chats.tsx';
import { Health, healthTexts } from './views/health.tsx';
import { Notes, notesTexts } from './views/notes.tsx';
import { People, peopleTexts } from './views/people.tsx';
import { Schedules, schedulesTexts } from './views/schedules.tsx';
import { Sessions } from './views/sessions.tsx';
import { Settings } from './views/settings.tsx';
import { Setup } from './views/setup.tsx';
import { Usage, usageTexts } from './views/usage.tsx';

interface MenuItem {
  /** Names its address and its icon. */
  name: IconName;
  title: Text;
  Component: FunctionComponent<{ id?: string }>;
  /** How many things there want the owner's attention. */
  alerts?(overview: Overview): number;
}

const home: MenuItem = { name: 'sessions', title: texts.sessions.title, Component: Sessions };

const menu: readonly MenuItem[] = [
  home,
  { name: 'approvals', title: approvalsTexts.title, Component: Approvals, alerts: ({ openCards }) => openCards },
  { name: 'chat', title: chatTexts.title, Component: Chat },
  { name: 'playground', title: playgroundTexts.title, Component: Playground },
  { name: 'schedules', title: schedulesTexts.title, Component: Schedules },
  { name: 'notes', title: notesTexts.title, Component: Notes },
  { name: 'people', title: peopleTexts.title, Component: People },
  { name: 'settings', title: texts.settings.title, Component: Settings },
  { name: 'setup', title: setupTexts.title, Component: Setup },
  { name: 'usage', title: usageTexts.title, Component: Usage },
  {
    name: 'health',
    title: healthTexts.title,
    Component: Health,
    alerts: ({ failedDeliveries, delayedChats, deadLetters, platforms }) =>
      failedDeliveries + delayedChats + deadLetters + platforms.filter(({ state }) => state === 'down').length,
  },
];

const viewNamed = (name: string): MenuItem => menu.find((item) => item.name === name) ?? home;

const theme = remembered('theme', ['light', 'dark']);

function ThemeSwitch(): VNode {
  const chosen = useCell(theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? '';
  }, [chosen]);
  // A second press goes back to following the system.
  const unlikeSystem = (): 'light' | 'dark' => (matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark');
  const toggle = (): void => theme.set(chosen === unlikeSystem() ? undefined : unlikeSystem());
  return <IconButton icon="theme" label={texts.theme} title={say(texts.theme)} onClick={toggle} />;
}

function LanguageSwitch(): VNode {
  const other = language() === 'en' ? 'zh' : 'en';
  return (
    <button type="button" class="quiet" lang={other} onClick={() => chosenLanguage.set(other)}>
      {texts.languageName[other]}
    </button>
  );
}

function Sidebar({ current, overview }: { current: string; overview?: Overview }): VNode {
  const state = useCell(connection);
  const nav = useRef<HTMLElement>(null);
  // On a phone the menu is a strip that scrolls sideways.
  useEffect(() => {
    const link = nav.current?.querySelector<HTMLElement>('[aria-current]');
    if (link) nav.current?.scrollTo({ left: link.offsetLeft - (innerWidth - link.offsetWidth) / 2 });
  }, [current]);
  return (
    <header class="sidebar">
      <div class="brand row">
        <img src={logo} alt="" width={28} height={28} />
        Errand
      </div>
      <nav ref={nav}>
        {menu.map(({ name, title, alerts }) => {
          const count = overview && alerts?.(overview);
          return (
            <a key={name} class="row" href={linkTo(name)} aria-current={name === current ? 'page' : undefined}>
              <Icon name={name} />
              {say(title)}
              {count ? <span class="count">{count}</span> : undefined}
            </a>
          );
        })}
      </nav>
      <p class="model small muted">{overview?.model}</p>
      <div class="switches row">
        <Badge tone={state === 'live' ? 'completed' : 'stopped'}>{say(vocabulary.connection[state])}</Badge>
        <LanguageSwitch />
        <ThemeSwitch />
      </div>
    </header>
  );
}

const toastMs = 6000;

function Banner({ overview }: { overview?: Overview }): VNode | undefined {
  const state = useCell(connection);
  const trouble = state === 'lost' || state === 'signedOut' ? texts[state] : undefined;
  const text = trouble ?? (overview?.model === '' ? texts.noModel : undefined);
  return (
    text && (
      <p class="banner" role={trouble ? 'alert' : 'note'} data-tone={trouble ? 'error' : 'waiting'}>
        {say(text)}{' '}
        {!trouble && (
          <a class="banner-link" href={linkTo('setup')}>
            {say(texts.connectModel)}
          </a>
        )}
      </p>
    )
  );
}

function ToastArea(): VNode {
  const shown = useCell(toast);
  const dismiss = (): void => toast.set(undefined);
  useEffect(() => {
    const timer = shown && !shown.failed ? setTimeout(dismiss, toastMs) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast-area" role="status">
      {shown && (
        <div class="toast row" data-tone={shown.failed ? 'error' : 'completed'}>
          <p class="prose">{say(shown.text)}</p>
          <IconButton icon="close" label={texts.dismiss} onClick={dismiss} />
        </div>
      )}
    </div>
  );
}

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
  useCell(ownNames);

  useEffect(() => overview && botLanguage.set(overview.language), [overview?.language]);
  useLayoutEffect(() => overview && ownNames.set(overview.ownNames), [overview === undefined]);
  // The link that a first start prints leads to set-up.
  useEffect(() => void (overview?.model === '' && !view && goTo('setup')), [overview === undefined]);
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
      <div class="stage column">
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
