// Tells the model what `/help` and `/session` would tell the people of its turn, and what is out of their reach.

import * as z from 'zod';
import { ownerRank, rankNeeded } from '../../authority/decide.ts';
import { permissionOf } from '../../authority/judgement.ts';
import { rankToChange } from '../../authority/setting-changes/change.ts';
import { appliesTo } from '../../config/settings/setting.ts';
import type { Core } from '../../core.ts';
import { allCommands } from '../../feature.ts';
import { helpIntro, helpRow } from '../../gateway/commands/help.ts';
import { permissionOfCommand } from '../../gateway/commands/run.ts';
import { noOrigin } from '../../session/origin.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import { allTools } from '../../session/toolbox.ts';
import { enabledTools, isEnabled } from '../context/tool-access.ts';
import { selfGroup } from './group.ts';

const prompts = {
  commands: 'Commands that this person can type:',
  settings: 'Settings, for change_setting or /session.set. /session shows their values:',
  limits: 'What you cannot do for this person here:',
  noSearch: 'Search the web: the owner has not set up "search" in the config file.',
  noMatch: 'Nothing has that word, so this is all of the help.',
  needs: (rank: number): string => (rank >= ownerRank ? 'owner only' : `needs level ${rank}, given with /level`),
};

function limitsOf({ authority, features, config }: Core, scope: CallScope, rank: number): string[] {
  const byReason = new Map<string, string[]>();
  // The names of other servers' and plugins' tools are not Errand's own words.
  for (const each of allTools(features.filter(({ isPlugin, name }) => !isPlugin && name !== 'mcp'))) {
    const requirement = authority.requirementOf(permissionOf(each));
    const reason =
      (!isEnabled(each.name, scope.settings.get(enabledTools)) && 'turned off by the setting "tools"') ||
      (requirement.denied && 'denied in the config file') ||
      (rank < rankNeeded(requirement) && prompts.needs(rankNeeded(requirement)));
    if (reason) byReason.set(reason, [...(byReason.get(reason) ?? []), each.name]);
  }
  const rows = [...byReason].map(([reason, names]) => `${names.join(', ')}: ${reason}.`);
  return config.values.search ? rows : [prompts.noSearch, ...rows];
}

async function helpFor(core: Core, scope: CallScope, topic: string): Promise<string> {
  const { authority, settings } = core;
  const { session, actor } = scope;
  const rank = Math.max(...(await Promise.all(actor.people.map((each) => authority.rankOf(each, session.address)))));
  const commands = allCommands(core).filter((each) => authority.allows(rank, permissionOfCommand(each, session)));
  const settingRows = settings.declared
    .filter((setting) => appliesTo(setting, session))
    .flatMap((setting) => {
      const needed = rankToChange(core, setting, 'session');
      const row = `${setting.key}: ${setting.help.en}`;
      if (rank < needed) return topic ? `${row} (${prompts.needs(needed)})` : [];
      return topic ? `${row}. It takes ${setting.type.expects.en}` : row;
    });
  const sections = [
    [prompts.commands, commands.map((each) => helpRow(each).en)],
    [prompts.limits, limitsOf(core, scope, rank)],
    [prompts.settings, settingRows],
  ] as const;
  const found = sections.flatMap(([heading, rows]) => {
    const matching = rows.filter((row) => row.toLowerCase().includes(topic.toLowerCase()));
    return matching.length > 0 ? [heading, ...matching].join('\n') : [];
  });
  if (found.length === 0) return `${prompts.noMatch}\n${await helpFor(core, scope, '')}`;
  return [...(topic ? [] : [helpIntro.en]), ...found].join('\n\n');
}

export function readHelp(core: Core): Tool {
  return tool({
    name: 'read_help',
    description:
      "Read Errand's help: the commands and settings that this person has, and what is off here and why. topic: one word to look for.",
    group: selfGroup,
    input: z.object({ topic: z.string().trim().max(100).optional() }),
    risk: 'safe',
    nature: 'reads',
    origin: noOrigin,
    readFromTop: true,
    readOnly: true,
    repeatable: true,
    concurrent: true,
    offered: ({ session }) => session.kind === 'chat',
    run: async ({ topic = '' }, scope) => ({ result: await helpFor(core, scope, topic) }),
  });
}
