import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { memoryCommand } from './command.ts';
import { digestsTable } from './digests.ts';
import {
  clearLog,
  contextMessages,
  dropExpired,
  keepDays,
  logOverheard,
  logReply,
  logTable,
  takeMessages,
} from './log.ts';
import { forget, remember } from './note-tools.ts';
import { hasNotes, notesChangedHandler, notesTable, showNotes } from './notes.ts';
import { recall } from './recall.ts';
import { redactionHandler } from './redaction.ts';

export function memoryFeature(core: Core): Feature {
  return {
    name: 'memory',
    schema: [[logTable, digestsTable, notesTable].join(';\n'), 'ALTER TABLE chat_log ADD COLUMN origin TEXT'],
    settings: [contextMessages, keepDays],
    tools: [remember(core), recall(core), forget(core)],
    commands: [memoryCommand(core)],
    handlers: [notesChangedHandler, redactionHandler(core)],
    heard: (incoming) => (incoming.isOverheard ? logOverheard(core, incoming) : undefined),
    taking: async (scope, inputs) => [...(await showNotes(core, scope)), ...(await takeMessages(core, scope, inputs))],
    beforeModel: (scope) => showNotes(core, scope),
    replied: logReply,
    inherit: ({ state }) => (hasNotes.get(state) ? [hasNotes.set(true)] : undefined),
    // Notes were saved on purpose, so like settings they outlast the history.
    clearing: ({ session }) => clearLog(session.id),
    tidy: (now) => dropExpired(core, now),
  };
}
