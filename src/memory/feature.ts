import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function memoryFeature(_core: Core): Feature {
  return { name: 'memory' };
}
