import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function mediaFeature(_core: Core): Feature {
  return { name: 'media' };
}
