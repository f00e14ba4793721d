import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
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

export function worktreesIn(repository: string): string[] {
  const folder = join(repository, '.errand/worktrees');
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => name !== '.gitignore') : [];
  return names.map((name) => join(folder, name));
}
