import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { textsTable } from './authorship.ts';
import { Instructions } from './instructions.ts';
import { readingTools, writingTools } from './tools.ts';
import { workspace, workspaceTrusted } from './workspace.ts';
import { writersTables } from './writers.ts';

export function workspaceFeature(core: Core): Feature {
  const instructions = new Instructions(core);
  return {
    name: 'workspace',
    schema: [writersTables, textsTable],
    settings: [workspace, workspaceTrusted],
    tools: [...readingTools(core), ...writingTools(core, (scope) => instructions.forget(scope))],
    taking: (scope) => instructions.note(scope),
    // A compaction may drop the note in mid-turn.
    beforeModel: (scope) => instructions.note(scope),
    inherit: (parent) => instructions.handDown(parent),
  };
}
