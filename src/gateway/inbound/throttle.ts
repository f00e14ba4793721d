import type { Core } from '../../core.ts';
import type { Act, Handled } from '../../feature.ts';
import { firstAnswer } from '../../session/combine.ts';

/** Gives nothing unless a feature wants the act skipped. An owner's never is. */
export async function throttle({ authority, features }: Core, act: Act): Promise<Pick<Handled, 'reply'> | undefined> {
  return authority.isOwner(act.person) ? undefined : firstAnswer(features, (feature) => feature.throttle?.(act));
}
