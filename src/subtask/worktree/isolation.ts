// A worktree is recorded with its subtask, and made by that subtask before its first turn. So a creating call that
// crashes has made none, and every one that exists has a row that will see to it.

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { storeSetting } from '../../config/settings/settings.ts';
import type { Core } from '../../core.ts';
import { openWorkspace, workspace, workspaceTrusted } from '../../features/workspace/workspace.ts';
import { branchOf, checkoutAround, isWorktreePath, worktreesOfChat } from '../../features/workspace/worktrees.ts';
import { defineAction } from '../../session/actions.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { Change } from '../../store/store.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { forgetWorktree, type Report, type Worktree } from '../records.ts';
import { findRepository, hasChanges, pathOf, removeIfUnchanged, worktreePrompts } from './worktree.ts';

export const worktreeWanted = defineAction<Worktree>('subtask.worktree-wanted');
export const worktreeLeft = defineAction<Worktree>('subtask.worktree-left');

/** Throws a `UserError` with the reason why this workspace cannot have one. */
export async function planWorktree(core: Core, parent: Scope): Promise<Worktree> {
  const folder = await openWorkspace(core.config, parent);
  const name = `agent-${randomId()}`;
  const path = join(await worktreesOfChat(core.config, parent.session.rootId), name);
  try {
    return { ...(await findRepository(core.config, folder, parent.settings.get(workspaceTrusted))), name, path };
  } catch (error) {
    throw error instanceof UserError ? error : new UserError(worktreePrompts.failed(messageOf(error)));
  }
}

/** A worktree that cannot be judged is kept. */
function keptOnError<Value>({ log }: Core, worktree: Worktree, kept: Value): (error: unknown) => Value {
  return (error) => {
    log.warn(`The worktree ${pathOf(worktree)} could not be examined, so it is kept: ${messageOf(error)}`);
    return kept;
  };
}

/** Removes it if it is unchanged, and gives whether it is gone. */
export function abandonWorktree(core: Core, worktree: Worktree): Promise<boolean> {
  return removeIfUnchanged(core.config, worktree).catch(keptOnError(core, worktree, false));
}

/** At the end of a run. The removal waits for that commit, because until then the run may yet go on. */
export async function leaveWorktree(
  core: Core,
  session: Session,
  worktree: Worktree,
): Promise<{ kept?: Report['worktree']; changes: Change[] }> {
  if (await hasChanges(core.config, worktree).catch(keptOnError(core, worktree, true)))
    return { kept: { path: pathOf(worktree), branch: branchOf(worktree) }, changes: [] };
  return { changes: worktreeLeft.post(session.id, worktree) };
}

const isLost = (folder: string): boolean => isWorktreePath(folder) && !existsSync(folder);

/** The nearest one that still exists. */
async function workspaceAbove(core: Core, session: Session): Promise<string> {
  const parent = await core.sessions.get(session.parentId ?? '');
  if (!parent) return '';
  const folder = (await core.settings.of(parent)).get(workspace);
  return isLost(folder) ? (checkoutAround(folder) ?? workspaceAbove(core, parent)) : folder;
}

async function useParentsWorkspace(core: Core, session: Session): Promise<Change[]> {
  return [storeSetting('session', session, workspace.key, await workspaceAbove(core, session))];
}

export async function dropWorktree(core: Core, { session }: Scope, worktree: Worktree): Promise<Effect[]> {
  if (!(await abandonWorktree(core, worktree))) return [];
  return [forgetWorktree(session.id), ...(await useParentsWorkspace(core, session))];
}

/** For a subtask that is being revived, whose own worktree, or its parent's, may have been removed since. */
export async function leaveLostWorktree(core: Core, session: Session): Promise<Change[]> {
  return isLost((await core.settings.of(session)).get(workspace)) ? useParentsWorkspace(core, session) : [];
}
