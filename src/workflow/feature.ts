import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function workflowFeature(_core: Core): Feature {
  return { name: 'workflow' };
}
