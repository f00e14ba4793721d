import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { workspace, workspaceTrusted } from './workspace.ts';

export function workspaceFeature(_core: Core): Feature {
  return { name: 'workspace', settings: [workspace, workspaceTrusted] };
}
