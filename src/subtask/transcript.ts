// A subtask's journal as JSON Lines. The file is only ever derived, so any process can write it afresh.

import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { Core } from '../core.ts';
import { shareOutput, unshareOutput } from '../features/output/outputs.ts';
import { privateAt } from '../session/clearance.ts';
import { readJournal } from '../session/journal.ts';
import { mergeOrigins, noOrigin, type Origin, unknownOrigin } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import type { SessionEvent } from '../session/state.ts';
import { type Change, topic } from '../store/store.ts';
import { KeyedMutex } from '../util/async.ts';
import { randomId } from '../util/ids.ts';
import { maskedJson } from '../util/secrets.ts';

type Located = Pick<Session, 'id' | 'rootId'>;

const suffix = '.output';
const writers = new WeakMap<Core, KeyedMutex>();

/** One write to a file at a time. Each Errand in a process has its own order, and waits for no other. */
function inOrder(core: Core, path: string, write: () => Promise<void>): Promise<void> {
  const mutex = writers.get(core) ?? new KeyedMutex();
  writers.set(core, mutex);
  return mutex.run(path, write);
}

/** The subtask has been deleted, and its file may have been written once more before that was committed. */
export const transcriptOrphaned = topic<Located>('subtask.transcript-orphaned', 'shared');

export function transcriptPath({ config }: Core, { rootId, id }: Located): string {
  return join(config.values.dataDir, 'output', rootId, 'tasks', `${id}${suffix}`);
}

/** Its origin grows with the subtask's journal, so `syncIfTranscript` gives it. */
export function shareTranscript(parentId: string, path: string): Change {
  return shareOutput(parentId, path, { capability: 'tool:check_subtask', risk: 'restricted' }, noOrigin);
}

export function unshareTranscript(core: Core, session: Session): Change {
  return unshareOutput(session.parentId ?? '', transcriptPath(core, session));
}

function linesOf(event: SessionEvent): object[] {
  switch (event.type) {
    case 'took':
      return event.inputs.map(({ source, text }) => ({ type: 'input', source, text }));
    case 'note':
      return [{ type: 'note', text: event.text }];
    case 'replied':
      return [
        { type: 'reply', model: event.model, text: event.message.text, calls: event.message.calls, usage: event.usage },
      ];
    case 'result':
    case 'closed':
    case 'detached':
    case 'ending':
      return [{ ...event, origin: undefined }];
    case 'checkpoint':
      return [{ type: 'compacted' }];
    default:
      return [];
  }
}

/** Writes the file, or removes it if the subtask is gone. */
export function syncTranscript(core: Core, located: Located): Promise<void> {
  const path = transcriptPath(core, located);
  return inOrder(core, path, async () => {
    const session = await core.sessions.get(located.id);
    if (!session) return rm(path, { force: true });
    const entries = await readJournal(core.store, session.id, 0, session.epoch);
    const lines = entries.flatMap(({ at, events }) =>
      events.flatMap(linesOf).map((line) => `${maskedJson({ at: new Date(at), ...line }, core.mask)}\n`),
    );
    const draft = `${path}.${randomId()}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, lines.join(''), { mode: 0o600 });
    await rename(draft, path);
  });
}

export function removeTranscript(core: Core, located: Located): Promise<void> {
  const path = transcriptPath(core, located);
  return inOrder(core, path, () => rm(path, { force: true }));
}

function originsIn(event: SessionEvent): Origin[] {
  switch (event.type) {
    case 'took':
      return event.inputs.map(({ origin }) => origin ?? unknownOrigin);
    case 'note':
    case 'replied':
      return [event.origin ?? unknownOrigin];
    case 'result':
      return [event.origin ?? noOrigin];
    case 'cleared':
      return [privateAt(event.clearance?.resultRank, event.runsAs)];
    default:
      return [];
  }
}

/** Brings a transcript up to date and gives its origin. Gives nothing for any other file. */
export async function syncIfTranscript(core: Core, path: string): Promise<Origin | undefined> {
  const session = path.endsWith(suffix) ? await core.sessions.get(basename(path, suffix)) : undefined;
  if (session?.kind !== 'subtask') return undefined;
  await syncTranscript(core, session);
  const entries = await readJournal(core.store, session.id, 0, (await core.sessions.get(session.id))?.epoch ?? 0);
  return mergeOrigins(entries.flatMap(({ events }) => events.flatMap(originsIn)));
}
