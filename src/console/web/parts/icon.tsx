import type { ComponentProps, VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';

/** Strokes on a grid of 20 by 20. */
const drawings = {
  sessions: 'M5 3v9a3 3 0 0 0 3 3h3M5 7h6M12 5h5v4h-5zM12 13h5v4h-5z',
  approvals: 'M4 17h12M4.5 14v-2.5h3.7L7.5 6a2.5 2.8 0 1 1 5 0l-.7 5.5h3.7V14z',
  chat: 'M3 4h14v10H9l-4 3v-3H3z',
  playground: 'M2 3h10v7H7l-3 2.5V10H2zM15 7h3v8h-2v2.5L13 15H9v-2',
  schedules: 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM10 6v4l3 2',
  notes: 'M4 3h12v10l-4 4H4zM16 13h-4v4M7 7h6M7 10h4',
  people:
    'M8 4a2.7 2.7 0 1 0 0 5.4A2.7 2.7 0 0 0 8 4zM2.5 16.5a5.5 4.5 0 0 1 11 0M13.5 4.5a2.5 2.5 0 0 1 0 4.6M15.5 12.5a5 5 0 0 1 2 4',
  settings: 'M10 3l7.5 3.5L10 10 2.5 6.5zM2.5 10.2L10 13.7l7.5-3.5M2.5 13.8L10 17.3l7.5-3.5',
  setup: 'M7 3v4M13 3v4M5 7h10v3a5 4.5 0 0 1-10 0zM10 14.5V18',
  usage: 'M4 17v-6M8 17V4M12 17V8M16 17v-4',
  health: 'M2 10h4l2-6 4 12 2-6h4',
  chevron: 'M8 5l5 5-5 5',
  close: 'M5 5l10 10M15 5L5 15',
  send: 'M10 16V4M5 9l5-5 5 5',
  reply: 'M8 4L3 9l5 5M3 9h8a6 6 0 0 1 6 6',
  file: 'M10 3v10M6 9l4 4 4-4M4 17h12',
  attach: 'M16 9.5l-6 6a3.9 3.9 0 0 1-5.5-5.5l6.3-6.3a2.6 2.6 0 0 1 3.7 3.7l-6.2 6.2a1.3 1.3 0 0 1-1.9-1.9L12 6',
  theme: 'M10 3a7 7 0 1 0 0 14 7 7 0 0 0 0-14v14M10 7l4-2.5M10 11l6.5-3.5M10 15l7-4',
};

export type IconName = keyof typeof drawings;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={drawings[name]} />
    </svg>
  );
}

type IconButtonProps = { icon: IconName; label: Text } & Pick<
  ComponentProps<'button'>,
  'title' | 'onClick' | 'aria-expanded'
>;

export function IconButton({ icon, label, ...button }: IconButtonProps): VNode {
  return (
    <button type="button" class="quiet square" aria-label={say(label)} {...button}>
      <Icon name={icon} />
    </button>
  );
}
