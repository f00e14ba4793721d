import { rm } from 'node:fs/promises';
import { permissionOf } from '../../authority/judgement.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { asMessage, entryOf } from '../../session/entry.ts';
import { allTools } from '../../session/toolbox.ts';
import { sql } from '../../store/database.ts';
import { dayMs } from '../../util/time.ts';
import { bytesOf, clip, gap } from './clip.ts';
import { outputFolder, outputsTable } from './outputs.ts';
import { pageBytes, readOutput } from './read-output.ts';
import { dropSpills, spill, spillsTable, withSpillNote } from './spills.ts';

const previewShare = 1 / 5;
/** For a result that is read from the top. The little that is kept of its end closes its frame. */
const beginningShare = 3 / 5;
const endShare = 1 / 50;
const keepSpillsMs = 30 * dayMs;

export function outputFeature(core: Core): Feature {
  const reader = readOutput(core);
  return {
    name: 'output',
    schema: [[outputsTable, spillsTable].join(';\n'), 'ALTER TABLE outputs ADD COLUMN origin TEXT'],
    tools: [reader],

    async toolOutput(scope, text, origin) {
      const bytes = bytesOf(text);
      // A client cannot page through a saved output, so it gets the whole.
      if (bytes <= pageBytes(scope) || scope.call.answerTo) return undefined;
      const tool = allTools(core.features).find(({ name }) => name === scope.call.name);
      if (!tool || tool === reader) return undefined;
      const risk = (await tool.riskOf?.(scope.call.input, scope)) ?? tool.risk;
      // Pages are cut out of the file as they are, so it holds what the model would have read.
      const asRead = (text: string): string =>
        asMessage(entryOf({ role: 'tool', callId: scope.call.id, name: tool.name, text })).text;
      const whole = asRead(text);
      const saved = await spill(core, scope, whole, { ...permissionOf(tool), risk }, origin);
      const preview = tool.readFromTop
        ? clip(text, pageBytes(scope) * beginningShare, endShare)
        : clip(text, pageBytes(scope) * previewShare);
      const offset = tool.readFromTop ? bytesOf(asRead(preview).split(gap, 1).join()) : undefined;
      return { text: withSpillNote(preview, bytesOf(whole), saved?.path, offset), effects: saved?.changes };
    },

    // A fork's history names its parent's files.
    inherit: ({ session }, child) =>
      child.base && [
        sql`INSERT INTO outputs (session_id, path, need, origin)
          SELECT ${child.id}, path, need, origin FROM outputs WHERE session_id = ${session.id}`,
      ],
    // A subtask's long report lies in its parent's folder for as long as the parent remembers it.
    clearing: ({ session }) =>
      dropSpills(
        core,
        sql`
          SELECT session_id, path FROM spills WHERE session_id = ${session.id}
          UNION SELECT session_id, path FROM outputs WHERE session_id = ${session.id} AND path LIKE ${`%${session.id}_report-%.txt`}`,
      ),
    tidy: (now) => dropSpills(core, sql`SELECT session_id, path FROM spills WHERE at < ${now - keepSpillsMs}`),
    async deleting(session) {
      await rm(outputFolder(core.config.values.dataDir, session), { recursive: true, force: true });
      return [];
    },
  };
}
