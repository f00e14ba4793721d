// What `bash` and `monitor` share: the checks before a card, the sandbox's caution, and accepting a job.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Core } from '../../core.ts';
import type { Scope } from '../../session/scope.ts';
import type { CallScope, Caution } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { oneLine } from '../../util/strings.ts';
import { outputFolder } from '../output/outputs.ts';
import { shareForAWhile } from '../output/spills.ts';
import { enterWorkspace } from '../workspace/paths.ts';
import type { Opener } from './handle.ts';
import { insertJob, type Job, jobsOf } from './records.ts';
import { jobAccepted, type Launch } from './runner.ts';
import { maxJobs, network } from './settings.ts';

export interface Confinement {
  /** As it was when the call was judged. */
  sandboxed?: boolean;
}

export class Launcher {
  readonly #core: Core;
  #sandboxWorks?: Promise<boolean>;

  constructor(core: Core) {
    this.#core = core;
  }

  async caution(): Promise<Caution | undefined> {
    if (await this.#isSandboxed()) return undefined;
    return {
      text: {
        en: "This command is unsandboxed: it can reach all that Errand's own account can, keys and other chats included.",
        zh: '此命令不在沙箱中运行：Errand 所用账户能访问的一切它都能访问，包括密钥和其他聊天。',
      },
      alwaysAsk: this.#core.config.values.shell.sandbox !== 'off',
    };
  }

  async pin<Input>(input: Input): Promise<Input & Confinement> {
    return { ...input, sandboxed: await this.#isSandboxed() };
  }

  async checkRoom({ session, settings }: Scope): Promise<void> {
    const limit = settings.get(maxJobs);
    if ((await jobsOf(this.#core.store, session.id)).length >= limit)
      throw new UserError(
        `${limit} jobs are running, which is the limit (shell.maxJobs). Wait for one, or end one with stop_task.`,
      );
  }

  async commandOpener(scope: Scope, command: string, { sandboxed }: Confinement): Promise<Opener> {
    const { config } = this.#core;
    const workspace = await enterWorkspace(config, scope);
    const argv = ['bash', '--norc', '-c', '--', command];
    if (await this.#isSandboxed()) {
      const { confinedOpener } = await import('./confinement.ts');
      return confinedOpener(this.#core, workspace, { argv, network: scope.settings.get(network) });
    }
    // Another worker, or this one before a restart, had a sandbox when the call was allowed.
    if (sandboxed)
      throw new UserError(
        'Not run: it was allowed to run in a sandbox, and there is none here now. Call again to ask for it without one.',
      );
    const { startCommand } = await import('./process.ts');
    return (lifeMs) => startCommand({ argv, cwd: workspace.root }, lifeMs);
  }

  /** Nothing runs until the effects are committed. */
  async accept(
    scope: CallScope,
    { tool, name, ...launch }: Pick<Job, 'tool' | 'name'> & Omit<Launch, 'job'>,
  ): Promise<{ job: Job; effects: Change[] }> {
    await this.checkRoom(scope);
    const { config, mask } = this.#core;
    const { session, call, actor } = scope;
    const id = stableId('job', session.id, call.id, String(session.createdAt));
    const path = join(outputFolder(config.values.dataDir, session), `${id}.output`);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, '', { mode: 0o600, flag: 'a' });
    const startedAt = this.#core.clock.now();
    const job = { id, sessionId: session.id, tool, call: call.id, name: oneLine(mask(name)), path, actor, startedAt };
    const share = shareForAWhile(scope, path, { capability: `tool:${tool}`, risk: 'dangerous' });
    return { job, effects: [...insertJob(job), ...share, jobAccepted({ ...launch, job })] };
  }

  async #isSandboxed(): Promise<boolean> {
    if (this.#core.config.values.shell.sandbox === 'off') return false;
    this.#sandboxWorks ??= this.#trySandbox();
    return this.#sandboxWorks;
  }

  async #trySandbox(): Promise<boolean> {
    const problem = await (await import('./sandbox.ts')).sandboxProblem();
    if (!problem) return true;
    this.#core.log.warn(
      `Commands cannot be sandboxed (${problem}), so each needs its own approval. Install bubblewrap, allow it user namespaces, and restart.`,
    );
    return false;
  }
}
