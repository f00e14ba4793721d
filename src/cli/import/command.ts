// `errand import openclaw DIR`: shows a plan, and carries it out once it is agreed to.

import { join } from 'node:path';
import { assemble, schemasOf } from '../../app.ts';
import type { ConfigFile } from '../../config/config.ts';
import { readEnvFile } from '../../config/env.ts';
import { loadConfig } from '../../config/load.ts';
import { openDeployment } from '../../deployment/open.ts';
import { isWithin } from '../../features/workspace/folders.ts';
import { migrate } from '../../store/migrate.ts';
import { FolderInUse } from '../../store/sqlite.ts';
import { UserError } from '../../util/errors.ts';
import { silentLog } from '../../util/log.ts';
import { printable } from '../../util/printable.ts';
import { assembleOffline } from '../offline.ts';
import { planChannels } from './channels.ts';
import { planJobs } from './jobs.ts';
import { Plan } from './plan.ts';
import { planRights } from './rights.ts';
import { planModels, planServers } from './services.ts';
import { readSource, type Source } from './source.ts';
import { planWorkspace } from './workspace.ts';

const sectionsRead = ['agents', 'models', 'channels', 'commands', 'tools', 'mcp', 'skills', 'cron', 'env', 'meta'];

async function planFor(source: Source, config: ConfigFile): Promise<Plan> {
  // The features declare the settings, against which each edit is checked.
  await assembleOffline(config);
  const plan = new Plan(config, { ...(await readEnvFile(join(config.dir, '.env'))), ...process.env });
  for (const step of [planRights, planModels, planChannels, planServers, planWorkspace, planJobs])
    await step(source, plan);
  plan.leaves.push(
    ...source.otherAgents.map((id) => `The agent ${id}: only one is brought`),
    ...Object.keys(source.config).flatMap((key) => (sectionsRead.includes(key) ? [] : `The section ${key}`)),
    'Conversations, sign-ins, keys in auth profiles, and every option that is not named above',
  );
  return plan;
}

/** The database is opened first, since that fails while the bot runs. The config is saved in one step. */
async function carryOut({ config, files, edits, records }: Plan): Promise<void> {
  const deployment = await openDeployment(config, silentLog).catch((error) => {
    if (!(error instanceof FolderInUse)) throw error;
    throw new UserError('Errand is running, so nothing was changed. Stop it, and run this import again.');
  });
  try {
    const core = await assemble({ config, log: silentLog, deployment });
    await migrate(deployment.database, schemasOf({ features: core.features.filter(({ isPlugin }) => !isPlugin) }));
    for (const write of files) await write();
    await config.save(edits);
    for (const store of records) await store(core);
  } finally {
    await deployment.database.close();
  }
}

const listed = (title: string, items: string[]): string => [title, ...items.map((item) => `  - ${item}`)].join('\n');

export async function importFrom(args: { operand: string; config?: string; yes?: boolean }): Promise<void> {
  const source = await readSource(args.operand);
  const config = await loadConfig({ file: args.config, create: true });
  if ([config.dir, config.values.dataDir].some((path) => isWithin(source.dir, path)))
    throw new UserError(`Errand's config and data must lie outside ${source.dir}, which is never changed.`);
  const plan = await planFor(source, config);
  console.log(
    printable(`${listed(`To bring into ${config.path}:`, plan.brings)}\n\n${listed('Left behind:', plan.leaves)}\n`),
  );
  const isAgreed =
    args.yes || (process.stdin.isTTY && (await (await import('../setup/ask.ts')).confirm('Go ahead?', false)));
  if (!isAgreed) return console.log('Nothing was changed. Add --yes to carry out this plan.');
  await carryOut(plan);
  console.log('Done. Stop OpenClaw before you start Errand, since two programs cannot share a bot.');
}
