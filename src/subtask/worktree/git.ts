// Git, run on a repository that a sandboxed command can write. Nothing that the repository configures is ever started.

export type Git = (...args: string[]) => Promise<string>;

const switchedOff: [key: string, value: string][] = [
  ['core.hooksPath', '/dev/null'],
  ['core.fsmonitor', 'false'],
  ['core.alternateRefsCommand', ''],
  ['core.sparseCheckout', 'false'],
  ['core.ignoreStat', 'false'],
  ['submodule.recurse', 'false'],
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/** Both folders are always named, so that git neither searches upwards nor follows `core.worktree`. */
async function configured(gitDir: string, workTree: string, config: readonly [string, string][]): Promise<Git> {
  const { simpleGit } = await import('simple-git');
  const env: Record<string, string> = {
    PATH: process.env.PATH ?? '',
    HOME: process.env.HOME ?? '',
    LC_ALL: 'C',
    GIT_DIR: gitDir,
    GIT_WORK_TREE: workTree,
    GIT_OPTIONAL_LOCKS: '0',
    // A partial clone would fetch what it lacks, through a program of its choosing.
    GIT_ALLOW_PROTOCOL: 'none',
    GIT_CONFIG_COUNT: String(config.length),
  };
  for (const [index, [key, value]] of config.entries()) {
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value });
  }
  const git = simpleGit({
    baseDir: workTree,
    allowEnvironment: Object.keys(env),
    allowConfig: config.map(([key]) => key),
    timeout: { block: 120_000 },
  }).env(env);
  return async (...args) => (await git.raw(args)).trim();
}

/** Filters have names of the repository's choosing, so they are looked up first. */
export async function openGit(gitDir: string, workTree: string): Promise<Git> {
  const bare = await configured(gitDir, workTree, switchedOff);
  const keys = (await bare('config', '--list', '--null', '--name-only')).split('\0');
  const filters = keys.filter((key) => key.startsWith('filter.'));
  const blanked = filters.map((key): [string, string] => [key, key.endsWith('.required') ? 'false' : '']);
  return configured(gitDir, workTree, [...switchedOff, ...blanked]);
}
