// What a session's command is shown of its workspace and repository, and which of that it may write.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Core } from '../../core.ts';
import { messageOf } from '../../util/errors.ts';
import { cleanEnvironment } from '../../util/isolation.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { skillMounts } from '../skills/mounts.ts';
import type { Workspace } from '../workspace/paths.ts';
import { adminOf, worktreeAt } from '../workspace/worktrees.ts';
import { boundsFor, keepWithin, limitingArgv } from './bounds.ts';
import { openEgress } from './egress.ts';
import type { Opener } from './handle.ts';
import { PrivateGit } from './private-git.ts';
import { startCommand } from './process.ts';
import type { Doorkeeper } from './proxy.ts';
import { type Binding, inSandbox } from './sandbox.ts';

export async function confinedOpener(
  core: Core,
  { root, attachments, worktrees, readOnly }: Workspace,
  argv: readonly string[],
  /** Without one, the command has this machine's whole network. */
  keeper?: Doorkeeper,
  seesAttachments = false,
): Promise<Opener> {
  const { config, log } = core;
  // A skill's folder may itself be the workspace, which must stay writable.
  const skills = (await skillMounts(core)).filter(({ path }) => path !== root);
  const start = async (lifeMs: number, more: Binding[] = []): ReturnType<Opener> => {
    const shown = [...(seesAttachments ? [attachments] : []), worktrees, ...readOnly]
      .filter((path) => existsSync(path))
      .map((path) => ({ path }));
    const bounds = await boundsFor(config, root);
    const egress = keeper && (await openEgress(keeper));
    const bindings = [{ path: root, writable: true }, ...shown, ...skills, ...more, ...(egress?.bindings ?? [])];
    const confined = {
      argv: [...(egress?.argv ?? []), ...limitingArgv(bounds), ...argv],
      root,
      bindings,
      network: !egress,
      scratchBytes: Math.floor(bounds.memoryBytes / 2),
    };
    const env = { ...cleanEnvironment(), ...(egress?.env ?? proxyEnvironment()) };
    try {
      const command = await inSandbox(config, confined, (program) => startCommand({ ...program, env }, lifeMs));
      const handle = keepWithin(bounds, command);
      return { ...handle, ended: handle.ended.finally(egress?.close) };
    } catch (error) {
      await egress?.close();
      throw error;
    }
  };
  const worktree = await worktreeAt(config, root);
  if (!worktree || !existsSync(join(worktree.gitDir, 'objects'))) return start;

  const own = await PrivateGit.of(config, worktree);
  await own.create();
  // The command runs all the same, since it may be the one that repairs the private repository.
  await own.exchange().catch((error) => log.warn(`Git could not be prepared in ${root}: ${messageOf(error)}`));
  return async (lifeMs) => {
    const ofGit = [
      { path: join(root, '.git') },
      { path: worktree.gitDir },
      { path: adminOf(worktree), from: own.gitDir, writable: true },
    ];
    const handle = await start(lifeMs, ofGit);
    const ended = handle.ended.then((end) =>
      own.exchange().then(
        () => end,
        (error) => ({
          ...end,
          ok: false,
          summary: `${end.summary} Any new commits have not reached your branch in the repository: ${messageOf(error)}`,
        }),
      ),
    );
    return { ...handle, ended };
  };
}
