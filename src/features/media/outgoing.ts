import { hash } from 'node:crypto';
import { join } from 'node:path';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import type { Change } from '../../store/store.ts';
import { stableId } from '../../util/ids.ts';
import { keepPrivately, outputFolder } from '../output/outputs.ts';
import { recordSpill } from '../output/spills.ts';

/** The outbox may send a file much later, so it gets a copy that no command can change. */
export async function keepForSending(
  { config }: Core,
  { session, now }: Scope,
  content: Buffer,
): Promise<{ path: string; changes: Change[] }> {
  // A scheduled run may be deleted before its file is sent, so that copy is the chat's.
  const keeper = session.kind === 'run' ? { ...session, id: session.rootId } : session;
  const path = join(outputFolder(config.values.dataDir, keeper), stableId('out', hash('sha256', content)));
  await keepPrivately(path, content);
  return { path, changes: [recordSpill(keeper.id, path, now)] };
}

export async function sendContent(
  core: Core,
  scope: Scope,
  { content, ...file }: { name: string; content: Buffer; isVoice?: boolean },
): Promise<Change[]> {
  const { path, changes } = await keepForSending(core, scope, content);
  return [...changes, ...send(scope.session.address, { text: '', file: { ...file, path } })];
}

/** Providers answer in various formats, whatever they are asked for. */
export async function nameFor(stem: string, content: Buffer): Promise<string> {
  const { fileTypeFromBuffer } = await import('file-type-21');
  const extension = (await fileTypeFromBuffer(content).catch(() => undefined))?.ext.replace('opus', 'ogg');
  return extension ? `${stem}.${extension}` : stem;
}
