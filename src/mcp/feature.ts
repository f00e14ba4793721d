import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';

export function mcpFeature(_core: Core): Feature {
  return { name: 'mcp' };
}
