import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function skillsFeature(_core: Core): Feature {
  return { name: 'skills' };
}
