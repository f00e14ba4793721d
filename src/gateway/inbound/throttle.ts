import type { Core } from '../../core.ts';
import type { Act, Handled } from '../../feature.ts';
import { firstAnswer } from '../../session/combine.ts';

/** Returns undefined unless a feature wants the act skipped. Owners are never throttled. */
export async function throttle({ authority, features }: Core, act: Act): Promise<Pick<Handled, 'reply'> | undefined> {
  return authority.isOwner(act.person) ? undefined : firstAnswer(features, (feature) => feature.throttle?.(act));
}
