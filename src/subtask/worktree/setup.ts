import type { Core } from '../../core.ts';
import { branchOf } from '../../features/workspace/worktrees.ts';
import type { Effect, Scope } from '../../session/hooks.ts';
import { messageOf } from '../../util/errors.ts';
import { worktreePrompts } from '../agents/prompts.ts';
import { subtaskOf, type Worktree } from '../records.ts';
import { endRun } from '../run-end.ts';
import { emptyTally } from '../tally.ts';
import { abandonWorktree } from './isolation.ts';
import { createWorktree, pathOf } from './worktree.ts';

/** A subtask's first step. If it fails, so does the run: the subtask must not work in its parent's files instead. */
export async function setUpWorktree(core: Core, scope: Scope, worktree: Worktree): Promise<Effect[]> {
  const problem = await createWorktree(core.config, worktree).then(() => undefined, messageOf);
  const subtask = await subtaskOf(core.store, scope.session.id);
  if (!subtask) {
    await abandonWorktree(core, worktree);
    return [];
  }
  if (problem === undefined)
    return [{ type: 'note', text: worktreePrompts.inside(pathOf(worktree), branchOf(worktree)) }];
  const outcome = { status: 'error', reason: worktreePrompts.failed(problem) } as const;
  return endRun(core, scope, { subtask, spent: emptyTally, work: [], outcome });
}
