// Whether commands can be sandboxed here, and the cure if they cannot.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConfigFile } from '../config/config.ts';
import { packageRoot } from '../config/location.ts';
import { sandboxProblem } from '../features/shell/sandbox.ts';
import { type Finding, ok, warning } from './finding.ts';

const appArmorSwitch = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

export function cureForSandbox(problem: string, appArmorRestricts: boolean): string {
  if (/not found|ENOENT/.test(problem)) return 'On Linux, install the package bubblewrap.';
  if (/Unknown option/.test(problem))
    return 'It needs bubblewrap 0.10 or later, or an update from your distribution that adds --bind-fd.';
  if (!appArmorRestricts) return 'It needs user namespaces, which this kernel or container does not allow.';
  const installed = '/etc/apparmor.d/errand-bwrap';
  return [
    'AppArmor denies bubblewrap its namespaces. Run these, then restart Errand:',
    `sudo install -m 644 "${join(packageRoot, 'deploy', 'apparmor-bwrap')}" ${installed}`,
    `sudo apparmor_parser -r ${installed}`,
  ].join('\n');
}

export async function checkSandbox({ values }: ConfigFile): Promise<Finding[]> {
  if (values.shell.sandbox === 'off')
    return [warning('Commands run unconfined. Remove "shell.sandbox: off" to end that.')];
  const problem = await sandboxProblem();
  if (!problem) return [ok('Commands run inside bubblewrap.')];
  const restricts = (await readFile(appArmorSwitch, 'utf8').catch(() => '')).trim() === '1';
  const cure = cureForSandbox(problem, restricts);
  return [warning(`Without a sandbox, every command needs its own approval. ${cure}\nIn detail: ${problem}`)];
}
