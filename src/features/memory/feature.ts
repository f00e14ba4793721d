import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { archiveColumns, clearLog, firstArchiveTables, newestMessageIds } from './archive.ts';
import { memoryCommand } from './command.ts';
import { contextMessages, dropExpired, keepDays, logOverheard, logReply, takeMessages } from './log.ts';
import { forget, remember } from './note-tools.ts';
import { notesTable } from './notes.ts';
import { dropStrayPieces, notePieces, piecesTable } from './pieces.ts';
import { movePresence, noteMembers, notePresence, presenceTable } from './presence.ts';
import { recall } from './recall.ts';
import { redactionHandler } from './redaction.ts';
import { postRevision, revisionHandlers } from './revisions.ts';
import { documentsTable } from './search/documents.ts';
import { embeddingModel } from './search/meaning.ts';
import { passagesTable } from './search/passages.ts';
import { smallerIndexPages, textIndexTables } from './search/text-index.ts';
import { Upkeep } from './search/upkeep.ts';
import { VectorIndex } from './search/vectors.ts';
import { inheritNotes, notesChangedHandler, showNotes } from './showing.ts';

export function memoryFeature(core: Core): Feature {
  const vectors = new VectorIndex(core.store);
  const upkeep = new Upkeep(core, vectors);
  return {
    name: 'memory',
    schema: [
      [firstArchiveTables, notesTable].join(';\n'),
      'ALTER TABLE chat_log ADD COLUMN origin TEXT',
      archiveColumns,
      passagesTable,
      textIndexTables,
      presenceTable,
      smallerIndexPages,
      piecesTable,
      documentsTable,
    ],
    settings: [contextMessages, keepDays, embeddingModel],
    tools: [remember(core), recall(core, vectors), forget(core)],
    commands: [memoryCommand(core)],
    handlers: [notesChangedHandler(core), redactionHandler(core), ...revisionHandlers(core)],
    start: () => upkeep.start(),
    stop: () => upkeep.stop(),
    heard(incoming) {
      upkeep.soon();
      return [
        ...notePresence(incoming),
        ...notePieces(core, incoming),
        ...(incoming.isOverheard ? logOverheard(core, incoming) : []),
      ];
    },
    revised: (event) => postRevision(core, event),
    keptMessages: (chat) => newestMessageIds(core.store, chat.id),
    taking: async (scope, inputs) => [
      ...(await showNotes(core, scope, 'input')),
      ...(await takeMessages(core, scope, inputs)),
    ],
    beforeModel: (scope) => showNotes(core, scope, 'request'),
    replied(scope, reply) {
      upkeep.soon();
      return logReply(scope, reply);
    },
    inherit: inheritNotes,
    membersChanged: noteMembers,
    moved: movePresence,
    // Notes were saved on purpose, so like settings they outlast the history.
    clearing: ({ session }) => clearLog(core.store, session.id),
    tidy: async (now) => [...(await dropExpired(core, now)), dropStrayPieces(now)],
  };
}
