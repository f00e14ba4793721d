import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function webFeature(_core: Core): Feature {
  return { name: 'web' };
}
