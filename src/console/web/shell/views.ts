// The views, in the order of the menu.
import type { FunctionComponent } from 'preact';
import type { Text } from '../../../util/text.ts';
import type { Overview } from '../../shapes.ts';
import type { IconName } from '../parts/icon.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { Approvals } from '../views/approvals.tsx';
import { Chat, Playground } from '../views/chats.tsx';
import { Health } from '../views/health.tsx';
import { People } from '../views/people.tsx';
import { Schedules } from '../views/schedules.tsx';
import { Sessions } from '../views/sessions.tsx';
import { Settings } from '../views/settings.tsx';
import { Usage } from '../views/usage.tsx';

interface MenuItem {
  /** Names its address and its icon. */
  name: IconName;
  title: Text;
  Component: FunctionComponent<{ id?: string }>;
  /** How many things there want the owner's attention. */
  alerts?(overview: Overview): number;
}

const home: MenuItem = { name: 'sessions', title: texts.sessions.title, Component: Sessions };

export const menu: readonly MenuItem[] = [
  home,
  { name: 'approvals', title: texts.approvals.title, Component: Approvals, alerts: ({ openCards }) => openCards },
  { name: 'chat', title: texts.chat.title, Component: Chat },
  { name: 'playground', title: texts.playground.title, Component: Playground },
  { name: 'schedules', title: texts.schedules.title, Component: Schedules },
  { name: 'people', title: texts.people.title, Component: People },
  { name: 'settings', title: texts.settings.title, Component: Settings },
  { name: 'usage', title: texts.usage.title, Component: Usage },
  {
    name: 'health',
    title: texts.health.title,
    Component: Health,
    alerts: ({ failedDeliveries, deadLetters, platforms }) =>
      failedDeliveries + deadLetters + platforms.filter(({ state }) => state === 'down').length,
  },
];

export const viewNamed = (name: string): MenuItem => menu.find((item) => item.name === name) ?? home;
