// What `bash` and `monitor` share: the checks before a card, the sandbox's caution, and accepting a job.
import { mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Core } from '../../core.ts';
import { resultOrigin } from '../../session/clearance.ts';
import { mergeOrigins, noOrigin, type Origin, outside, unknownOrigin } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import type { CallScope, Caution } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { cleanEnvironment } from '../../util/isolation.ts';
import { proxyEnvironment } from '../../util/proxies.ts';
import { oneLine } from '../../util/strings.ts';
import { attachmentsFolder, outputFolder } from '../output/outputs.ts';
import { shareForAWhile } from '../output/spills.ts';
import { enterWorkspace, type Workspace } from '../workspace/paths.ts';
import type { Opener } from './handle.ts';
import type { Doorkeeper } from './proxy.ts';
import { insertJob, type Job, jobsOf } from './records.ts';
import { jobAccepted } from './runner.ts';
import { maxJobs, network } from './settings.ts';
import { recordingWrites } from './writing.ts';

export interface Confinement {
  /** As it was when the call was judged. */
  sandboxed?: boolean;
}

type Command = Confinement & { command: string };
/** Where a job's output comes from. */
export type Source = Command | { url: URL };

const nameOf = (source: Source): string => ('url' in source ? source.url.href : source.command);

async function socketOpener(scope: Scope, url: URL, keeper?: Doorkeeper): Promise<Opener> {
  const lookup = (await import('./network.ts')).guardFor(scope, url);
  const { openSocket } = await import('./socket.ts');
  return async () => openSocket(url, keeper?.admit(url) ?? Promise.resolve(lookup));
}

async function hasAttachments({ config }: Core, { session }: Scope): Promise<boolean> {
  const files = await readdir(attachmentsFolder(config.values.dataDir, session.rootId)).catch(() => []);
  return files.length > 0;
}

export class Launcher {
  readonly #core: Core;
  #sandboxWorks?: Promise<boolean>;
  #sandboxFailed = false;

  constructor(core: Core) {
    this.#core = core;
  }

  /** The sandbox is tried only when the first command comes, and is taken to work until then. */
  get expectsSandbox(): boolean {
    return this.#core.config.values.shell.sandbox !== 'off' && !this.#sandboxFailed;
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

  /** The hosts that a call still has to be granted. One that has the whole network needs none. */
  async needsOf(scope: CallScope, source: Source, needs: string[] = []): Promise<string[]> {
    const wanted = 'url' in source ? [...needs, `network(${source.url.host})`] : needs;
    if (wanted.length === 0 || (await this.hasWholeNetwork(scope, source))) return [];
    return (await import('./network.ts')).missingNeeds(this.#core, scope, wanted, nameOf(source));
  }

  /** Nothing runs until the effects are committed. */
  async accept(
    scope: CallScope,
    tool: Job['tool'],
    source: Source,
    timeoutMs?: number,
  ): Promise<{ job: Job; effects: Change[] }> {
    await this.checkRoom(scope);
    const { config, mask, clock } = this.#core;
    const { session, call, actor } = scope;
    const id = stableId('job', session.id, call.id, String(session.createdAt));
    const path = join(outputFolder(config.values.dataDir, session), `${id}.output`);
    const isOpen = await this.hasWholeNetwork(scope, source);
    // A command that can read attachments may print them. One that starts without any is not shown those that come.
    const seesAttachments = 'command' in source && (await hasAttachments(this.#core, scope));
    const sources = [isOpen ? outside('tool') : noOrigin, seesAttachments ? outside('attachment') : noOrigin];
    const origin = resultOrigin(call, { origin: { ...mergeOrigins(sources), byModel: true } });
    const name = oneLine(mask(nameOf(source)));
    const job = { id, sessionId: session.id, tool, call: call.id, name, path, actor, origin, startedAt: clock.now() };

    const access = isOpen
      ? undefined
      : new (await import('./hosts.ts')).HostAccess(this.#core, scope, job, nameOf(source));
    const start = await ('url' in source
      ? socketOpener(scope, source.url, access)
      : this.commandOpener(scope, source, access, seesAttachments, origin));
    const open: Opener = access ? async (lifeMs) => access.watch(await start(lifeMs)) : start;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(path, '', { mode: 0o600, flag: 'a' });
    const share = shareForAWhile(scope, path, { capability: `tool:${tool}`, risk: 'dangerous' }, origin);
    return { job, effects: [...insertJob(job), ...share, jobAccepted({ job, open, timeoutMs })] };
  }

  async commandOpener(
    scope: Pick<Scope, 'session' | 'settings'>,
    command: Command,
    keeper?: Doorkeeper,
    seesAttachments = false,
    origin: Origin = unknownOrigin,
  ): Promise<Opener> {
    const workspace = await enterWorkspace(this.#core.config, scope);
    const open = await this.#openerIn(workspace, command, keeper, seesAttachments);
    return recordingWrites(this.#core, workspace, origin, open);
  }

  async #openerIn(
    workspace: Workspace,
    { command, sandboxed }: Command,
    keeper: Doorkeeper | undefined,
    seesAttachments: boolean,
  ): Promise<Opener> {
    const argv = ['bash', '--norc', '-c', '--', command];
    if (await this.#isSandboxed()) {
      const { confinedOpener } = await import('./confinement.ts');
      return confinedOpener(this.#core, workspace, argv, keeper, seesAttachments);
    }
    // Another worker, or this one before a restart, had a sandbox when the call was allowed.
    if (sandboxed)
      throw new UserError(
        'Not run: it was allowed to run in a sandbox, and there is none here now. Call again to ask for it without one.',
      );
    const { startCommand } = await import('./process.ts');
    const env = { ...cleanEnvironment(), ...proxyEnvironment() };
    return (lifeMs) => startCommand({ argv, cwd: workspace.root, env }, lifeMs);
  }

  async hasWholeNetwork({ settings }: Pick<Scope, 'settings'>, source: Source): Promise<boolean> {
    return settings.get(network) || ('command' in source && !(await this.#isSandboxed()));
  }

  async #isSandboxed(): Promise<boolean> {
    if (this.#core.config.values.shell.sandbox === 'off') return false;
    this.#sandboxWorks ??= this.#trySandbox();
    return this.#sandboxWorks;
  }

  async #trySandbox(): Promise<boolean> {
    const problem = await (await import('./sandbox.ts')).knownSandboxProblem(this.#core.config);
    if (!problem) return true;
    this.#sandboxFailed = true;
    this.#core.log.warn(
      `Commands cannot be sandboxed (${problem}), so each needs its own approval. "errand doctor" gives the cure.`,
    );
    return false;
  }
}
