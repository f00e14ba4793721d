import { rm } from 'node:fs/promises';
import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { outputFolder, outputsTable } from './outputs.ts';

export function outputFeature(core: Core): Feature {
  return {
    name: 'output',
    schema: [outputsTable],
    async deleting(session) {
      await rm(outputFolder(core.config.values.dataDir, session), { recursive: true, force: true });
      return [];
    },
  };
}
