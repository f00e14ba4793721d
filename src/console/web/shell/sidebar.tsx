import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef } from 'preact/hooks';
import type { Overview } from '../../shapes.ts';
import { remembered, useCell } from '../data/cell.ts';
import { connection } from '../data/changes.ts';
import { chosenLanguage, language, say } from '../data/language.ts';
import { linkTo } from '../data/location.ts';
import logo from '../logo.svg';
import { Icon } from '../parts/icon.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import { menu } from './views.ts';

const theme = remembered('theme', ['light', 'dark']);

function ThemeSwitch(): VNode {
  const chosen = useCell(theme);
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = chosen ?? '';
  }, [chosen]);
  // A second press goes back to following the system.
  const unlikeSystem = (): 'light' | 'dark' => (matchMedia('(prefers-color-scheme: dark)').matches ? 'light' : 'dark');
  const toggle = (): void => theme.set(chosen === unlikeSystem() ? undefined : unlikeSystem());
  return (
    <button type="button" class="quiet square" aria-label={say(texts.theme)} title={say(texts.theme)} onClick={toggle}>
      <Icon name="theme" />
    </button>
  );
}

function LanguageSwitch(): VNode {
  const other = language() === 'en' ? 'zh' : 'en';
  return (
    <button type="button" class="quiet" lang={other} onClick={() => chosenLanguage.set(other)}>
      {texts.languageName[other]}
    </button>
  );
}

export function Sidebar({ current, overview }: { current: string; overview?: Overview }): VNode {
  const state = useCell(connection);
  const nav = useRef<HTMLElement>(null);
  // On a phone the menu is a strip that scrolls sideways.
  useEffect(() => {
    const link = nav.current?.querySelector<HTMLElement>('[aria-current]');
    if (link) nav.current?.scrollTo({ left: link.offsetLeft - (innerWidth - link.offsetWidth) / 2 });
  }, [current]);
  return (
    <header class="sidebar">
      <div class="brand">
        <img src={logo} alt="" width={28} height={28} />
        Errand
      </div>
      <nav ref={nav}>
        {menu.map(({ name, title, alerts }) => {
          const count = overview && alerts?.(overview);
          return (
            <a key={name} href={linkTo(name)} aria-current={name === current ? 'page' : undefined}>
              <Icon name={name} />
              {say(title)}
              {count ? <span class="count">{count}</span> : undefined}
            </a>
          );
        })}
      </nav>
      <p class="model small">{overview?.model}</p>
      <div class="switches">
        <span class="badge" data-tone={state === 'live' ? 'completed' : 'stopped'}>
          {say(vocabulary.connection[state])}
        </span>
        <LanguageSwitch />
        <ThemeSwitch />
      </div>
    </header>
  );
}
