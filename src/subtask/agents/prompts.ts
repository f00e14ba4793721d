// What the model is told about agent types and worktrees.

import { type Framed, notice } from '../../session/frame.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import type { Agent } from './file.ts';

function toolsOf({ tools, disallowedTools, permissionMode }: Agent): string {
  const allowed = tools ? tools.join(', ') || 'no tools' : permissionMode === 'plan' ? '' : 'all tools';
  const except = disallowedTools?.length && `not ${disallowedTools.join(', ')}`;
  return [permissionMode === 'plan' && 'read-only', allowed, except].filter(Boolean).join('; ');
}

export const agentPrompts = {
  line: (agent: Agent): string => `${agent.name} (${toolsOf(agent)}): ${agent.description}`,
  changes: (lines: readonly string[], gone: readonly string[]): Framed =>
    notice(
      'agents',
      [
        ...(lines.length > 0 ? ['New or changed agent types for create_subtask:', ...lines] : []),
        ...(gone.length > 0 ? [`Agent types that are not available: ${gone.join(', ')}`] : []),
      ].join('\n'),
    ),
  unknown: (typed: string, meant: string | undefined, names: readonly string[]): string =>
    `There is no agent type "${oneLine(typed)}" here.${meant ? ` Did you mean "${meant}"?` : ''} You can start: ${names.join(', ') || 'none'}.`,
  forkOfFork: 'A fork cannot fork. Do the work yourself, or choose another agent type.',
  cannotFork: 'A fork cannot be started from here. Choose another agent type.',
};

export const worktreePrompts = {
  notARepository:
    'A worktree needs a git repository at the top of the workspace, and there is none. Leave isolation out.',
  noCommit:
    'The repository has no commit yet, so there is nothing to make a worktree from. Commit first, or leave isolation out.',
  leadsOutside:
    "The workspace's repository refers to files outside it. Leave isolation out, or ask the owner to set workspace.trusted.",
  linked: (path: string): string => `${path} leads through a symbolic link.`,
  failed: (problem: string): string => `The worktree could not be made: ${shorten(problem.trim(), 500)}`,
  inside: (path: string, branch: string): Framed =>
    notice(
      'worktree',
      `Your workspace is your own git worktree, ${path}, on the branch ${branch}. It has what was committed, and none of your parent's uncommitted edits. Whatever you change there is kept for your parent. Commit on that branch: other branches, tags and stashes never reach the repository.`,
    ),
};
