import type { ComponentChildren, VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';

/** Starts at its end and stays there as lines arrive, unless one has scrolled away. The style sheet does that. */
export function Scrollback({ label, children }: { label: Text; children: ComponentChildren }): VNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard can scroll only what it can reach.
    <div class="scrollback" role="log" aria-label={say(label)} tabIndex={0}>
      <div>{children}</div>
    </div>
  );
}
