import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function scheduleFeature(_core: Core): Feature {
  return { name: 'schedule' };
}
