import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const git = (cwd: string, ...args: string[]) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim();

export function makeRepository(path: string): string {
  mkdirSync(path, { recursive: true });
  git(path, 'init', '--quiet', '--initial-branch=main');
  writeFileSync(join(path, 'notes.txt'), 'first\n');
  writeFileSync(join(path, '.gitignore'), '*.log\n');
  git(path, 'add', '.');
  git(path, 'commit', '--quiet', '-m', 'First');
  return path;
}

/** Those that git has a record of, whether or not their folders exist. */
export function worktreesIn(repository: string): string[] {
  const listed = git(repository, 'worktree', 'list', '--porcelain').matchAll(/^worktree (.+)$/gm);
  return [...listed].slice(1).map(([, path]) => path);
}
