import type { Core } from '../../core.ts';
import type { Act, Handled } from '../../feature.ts';

/** Gives nothing unless a feature wants the act skipped. An owner's never is. */
export function throttle({ authority, features }: Core, act: Act): Pick<Handled, 'reply'> | undefined {
  if (authority.isOwner(act.person)) return undefined;
  for (const feature of features) {
    const skipped = feature.throttle?.(act);
    if (skipped) return skipped;
  }
  return undefined;
}
