// Sandboxed commands in a worktree get a private repository, which borrows the real one's objects read-only.
// Git never opens it outside a sandbox. All that leaves it is the branch's tip, and a pack that is checked on arrival.
import { existsSync } from 'node:fs';
import { lstat, mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { packageRoot } from '../../config/location.ts';
import { KeyedMutex } from '../../util/async.ts';
import { UserError } from '../../util/errors.ts';
import { type RunOptions, runProgram } from '../../util/isolation.ts';
import { realPathOf } from '../workspace/folders.ts';
import { privateRepositories, refOf, type WorktreePlace } from '../workspace/worktrees.ts';
import { openRepository, openWorktree } from './git.ts';
import { type Binding, inSandbox } from './sandbox.ts';

const script = join(packageRoot, 'builtin', 'private-git.sh');
const exchanges = new KeyedMutex();

export class PrivateGit {
  readonly #config: ConfigFile;
  readonly #worktree: WorktreePlace;
  /** Holds the repository, and a link to its worktree. */
  readonly #folder: string;
  readonly gitDir: string;

  private constructor(config: ConfigFile, worktree: WorktreePlace, folder: string) {
    this.#config = config;
    this.#worktree = worktree;
    this.#folder = folder;
    this.gitDir = join(folder, 'git');
  }

  static async of(config: ConfigFile, worktree: WorktreePlace): Promise<PrivateGit> {
    return new PrivateGit(config, worktree, join(await privateRepositories(config), worktree.name));
  }

  /** Removes those whose worktrees are gone, which is the owner's doing. */
  static async sweep(config: ConfigFile): Promise<void> {
    const all = await privateRepositories(config);
    for (const name of await readdir(all).catch(() => [])) {
      const link = join(all, name, 'worktree');
      const isOrphan = !existsSync(link) && (await lstat(link).catch(() => undefined));
      if (isOrphan) await rm(join(all, name), { recursive: true, force: true });
    }
  }

  async create(): Promise<void> {
    if (existsSync(this.gitDir)) return;
    await mkdir(this.gitDir, { recursive: true, mode: 0o700 });
    await symlink(this.#worktree.path, join(this.#folder, 'worktree')).catch(() => undefined);
  }

  remove(): Promise<void> {
    return exchanges.run(this.#folder, () => rm(this.#folder, { recursive: true, force: true }));
  }

  /** Brings the real references in, and the branch's new commits out. It can be interrupted and run again. */
  exchange(): Promise<void> {
    return exchanges.run(this.#folder, async () => {
      if (!this.#isInUse()) return;
      const git = await openWorktree(this.#config, this.#worktree);
      const [, tip, agreed] = /^([0-9a-f]{40,64}) ([0-9a-f]*)$/.exec(await this.#runScript(['refresh'])) ?? [];
      const ref = refOf(this.#worktree);
      const real = await git('rev-parse', '--quiet', '--verify', ref);
      if (!tip || tip === real) return;
      await this.#receive(tip, real);
      // Somebody else has moved the branch, and their commits must stay on it.
      if (real && real !== agreed && (await git('merge-base', real, tip)) !== real)
        throw new UserError(`somebody else moved it to ${real}, so merge that commit.`);
      if ((await git('symbolic-ref', '--quiet', 'HEAD')) === ref) await git('read-tree', '--reset', tip);
      await git('update-ref', '--no-deref', ref, tip, real);
      await this.#runScript(['refresh']);
    });
  }

  async hasUnpublishedWork(): Promise<boolean> {
    return this.#isInUse() && (await this.#runScript(['unpublished'])) !== '';
  }

  #isInUse(): boolean {
    return existsSync(this.gitDir) && existsSync(this.#worktree.path);
  }

  /** Throws unless `tip` is then a commit with a whole, well-formed history. */
  async #receive(tip: string, known: string): Promise<void> {
    const git = await openRepository(this.#config, this.#worktree);
    await this.#runScript(['pack', tip, known], (pack) => git.reading(pack, 'unpack-objects', '-q', '--strict'));
    await git('rev-list', '--quiet', '--objects', `${tip}^{commit}`, '--not', '--branches');
  }

  async #runScript([action = '', ...rest]: string[], read?: RunOptions<string>['read']): Promise<string> {
    const { gitDir, name } = this.#worktree;
    const bindings: Binding[] = [
      { path: gitDir },
      { path: '/git', from: this.gitDir, writable: true },
      { path: '/private-git.sh', from: await realPathOf(script) },
    ];
    const argv = ['bash', '--norc', '/private-git.sh', action, gitDir, name, refOf(this.#worktree), ...rest];
    return inSandbox(this.#config, { argv, root: '/git', bindings, network: false }, (program) =>
      runProgram(program, { read, mayAnswerNo: true }),
    );
  }
}
