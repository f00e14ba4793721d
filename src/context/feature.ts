import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function contextFeature(_core: Core): Feature {
  return { name: 'context' };
}
