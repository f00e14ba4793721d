import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function shellFeature(_core: Core): Feature {
  return { name: 'shell' };
}
