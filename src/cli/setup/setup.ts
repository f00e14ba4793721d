// The guided set-up. Each step saves its answer as soon as it has worked, and touches no other key.

import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { intro, log, outro } from '@clack/prompts';
import { delegationEdits, delegationOf, delegations } from '../../authority/delegation.ts';
import type { ConfigFile, SearchConfig } from '../../config/config.ts';
import { loadConfig } from '../../config/load.ts';
import { errand, packageRoot } from '../../config/location.ts';
import { ownerlessPlatforms } from '../../config/platform-setups.ts';
import { writeText } from '../../config/private-file.ts';
import { timezone } from '../../session/settings.ts';
import { trySearch } from '../../setup/services.ts';
import { searchStep } from '../../setup/steps.ts';
import { UserError } from '../../util/errors.ts';
import { localTime } from '../../util/time.ts';
import { assembleOffline } from '../offline.ts';
import { askAddress, askSecret, askText, askUntilItWorks, choose, confirm, passes } from './ask.ts';
import { setUpModel } from './model.ts';
import { setUpPlatforms } from './platforms.ts';

const example = join(packageRoot, 'config', 'errand.example.yaml');

async function setUpTimeZone(config: ConfigFile): Promise<void> {
  const before = timezone.type.parse(config.values.settings[timezone.key]);
  const usual = before || Intl.DateTimeFormat().resolvedOptions().timeZone;
  const validate = (typed: string): string | undefined =>
    timezone.type.parse(typed) ? undefined : 'Give a zone such as Europe/Berlin or Asia/Shanghai.';
  const zone = timezone.type.parse(await askText('Time zone, for reminders and schedules', usual, validate)) ?? usual;
  log.success(`It is ${localTime(Date.now(), zone)} in ${zone}.`);
  if (zone !== before) await config.setSetting(timezone.key, zone);
}

async function setUpSearch(config: ConfigFile): Promise<void> {
  const before = config.values.search;
  if (before && (await confirm('Keep this web search?', await passes(() => trySearch(before), config.secrets)))) return;
  await askUntilItWorks(config, async (secrets) => {
    const type = await choose('Web search', {
      none: { label: 'None', hint: 'it can still read pages' },
      brave: { label: 'Brave Search', hint: 'needs an API key' },
      searxng: { label: 'SearXNG', hint: 'your own server' },
    });
    if (type === 'none') return void (await config.save({ set: [{ key: ['search'] }] }));
    const baseUrl = before?.type === type ? before.baseUrl : undefined;
    const search: SearchConfig =
      type === 'brave'
        ? { type, apiKey: await askSecret('Brave Search API key'), ...(baseUrl && { baseUrl }) }
        : { type, baseUrl: await askAddress("SearXNG's address", baseUrl ?? 'http://127.0.0.1:8080') };
    return searchStep(secrets, search);
  });
}

async function setUpDelegation(config: ConfigFile): Promise<void> {
  const before = delegationOf(config.values);
  const { custom: _, ...usual } = delegations;
  const choices: Partial<typeof delegations> = before === 'custom' ? delegations : usual;
  const wanted = await choose('Who may hand work to background subtasks?', choices, before);
  await config.save({ set: delegationEdits(config.values, wanted) });
  if (delegationOf(config.values) !== wanted)
    log.warn('A pattern under authority.thresholds also covers tool:create_subtask. Check that you still want it.');
}

function nextSteps({ path, values }: ConfigFile, isDefault: boolean): string {
  const ownerless = ownerlessPlatforms(values).length > 0;
  const claim = ownerless ? '\n   It prints a /claim code. Send that to the bot in a DM, and you are its owner.' : '';
  return `Saved in ${path}\n   Next: ${errand} start${isDefault ? '' : ` --config "${path}"`}${claim}`;
}

export async function setup({ config: file }: { config?: string }): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY)
    throw new UserError(`"errand setup" asks questions, so it needs a terminal. Without one, copy and edit ${example}`);
  const { path } = await loadConfig({ file, create: true });
  // The example's comments show what else there is to set.
  if (!existsSync(path)) await writeText(path, path.endsWith('.json') ? '{}\n' : await exampleForOwner());
  const config = await loadConfig({ file });

  intro('Errand setup');
  await setUpModel(config);
  await setUpPlatforms(config);
  await setUpTimeZone(config);
  await setUpSearch(config);
  await setUpDelegation(config);
  // Throws whatever else in the file would stop a start.
  await assembleOffline(config);
  outro(nextSteps(config, file === undefined));
}

/** Without its first line, which says to copy it. */
async function exampleForOwner(): Promise<string> {
  return (await readFile(example, 'utf8')).replace(
    /^.*/,
    '# Written by `errand setup`, which keeps your own edits and comments.',
  );
}
