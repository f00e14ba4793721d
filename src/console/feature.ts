import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function consoleFeature(_core: Core): Feature {
  return { name: 'console' };
}
