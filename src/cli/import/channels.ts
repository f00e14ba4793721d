// Platforms, owners and allow-lists.
import { join } from 'node:path';
import { isSection } from '../../config/document.ts';
import { readText } from '../../config/private-file.ts';
import { sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import type { Plan } from './plan.ts';
import { at, pathIn, readJson, rowsIn, type Section, type Source, sectionOf, textIn, textsOf } from './source.ts';

const platforms = ['telegram', 'discord'];

/** Only a number names an account for good. A handle can pass to someone else. */
function accountIn(platform: string, entry: string): string | undefined {
  const [, prefix = platform, number] = /^(?:(telegram|tg|discord):)?(?:user:|<@!?)?(\d+)>?$/i.exec(entry.trim()) ?? [];
  return number && prefix.toLowerCase().replace('tg', 'telegram') === platform ? `${platform}:${number}` : undefined;
}

/** Whether any of these keys is set, at whatever depth. */
function mentions(value: unknown, keys: readonly string[]): boolean {
  return isSection(value) && Object.entries(value).some(([key, item]) => keys.includes(key) || mentions(item, keys));
}

async function planOwners(source: Source, plan: Plan, connected: string[]): Promise<string[]> {
  const owners: string[] = [];
  for (const entry of textsOf(at(source.config, 'commands', 'ownerAllowFrom'))) {
    await plan.bring(`The owner ${entry}`, () => {
      const [id, another] = platforms
        .filter((name) => connected.includes(name))
        .flatMap((name) => accountIn(name, entry) ?? []);
      if (!id || another) throw new UserError('it is not the numeric id of one account. Use /claim');
      owners.push(id);
    });
  }
  const all = [...new Set([...plan.config.values.owners, ...owners])];
  if (owners.length > 0) plan.set.push({ key: ['owners'], value: all });
  plan.owner = owners[0] ?? all[0];
  return all;
}

async function dmEntries(source: Source, platform: string, channel: Section): Promise<string[]> {
  const policy = channel.dmPolicy ?? at(channel, 'dm', 'policy') ?? 'pairing';
  if (policy === 'disabled' || at(channel, 'dm', 'enabled') === false) return [];
  const listed = textsOf(channel.allowFrom ?? at(channel, 'dm', 'allowFrom'));
  if (policy !== 'pairing') return listed;
  const paired = await readJson(join(source.dir, 'credentials', `${platform}-allowFrom.json`));
  return [...listed, ...textsOf(at(paired, 'allowFrom'))];
}

/** Errand lets in everyone in a group, so one that OpenClaw kept for some of its members stays closed. */
function isOpenToAll(platform: string, channel: Section, group: Section): boolean {
  const policy = group.groupPolicy ?? channel.groupPolicy;
  if (policy === 'disabled' || group.enabled === false || mentions(group, ['users', 'roles', 'channels', 'topics']))
    return false;
  if (platform === 'discord' || (policy === 'open' && !group.allowFrom)) return true;
  return textsOf(group.allowFrom ?? channel.groupAllowFrom ?? channel.allowFrom).includes('*');
}

async function planAccess(
  source: Source,
  plan: Plan,
  platform: string,
  channel: Section,
  owners: string[],
): Promise<void> {
  const { bindings, tools } = source.config;
  const isRouted = [bindings ?? []]
    .flat()
    .some((each) => at(each, 'match', 'channel') === platform && at(each, 'agentId') !== source.agent.id);
  const hasOwnRules =
    isRouted ||
    mentions(channel, ['tools', 'toolsBySender']) ||
    [tools, source.agent.tools].some((each) => at(each, 'toolsBySender'));

  for (const entry of new Set(await dmEntries(source, platform, channel))) {
    const id = accountIn(platform, entry);
    if (id && owners.includes(id)) continue;
    plan.isShared = true;
    await plan.bring(`Level 1 for ${id ?? `${entry} on ${platform}`}`, () => {
      if (!id) throw new UserError('it is not a numeric id. Use /level, or the setting access');
      if (hasOwnRules) throw new UserError('some senders or chats have rules of their own. Use /level');
      plan.records.push(({ store }) =>
        store.commit([sql`INSERT INTO levels (person, place, level) VALUES (${id}, '', 1) ON CONFLICT DO NOTHING`]),
      );
    });
  }

  const groups = sectionOf(channel.groups ?? channel.guilds);
  if (channel.groupPolicy === 'open' || Object.keys(groups).length > 0) plan.isShared = true;
  for (const [id, group] of Object.entries(groups)) {
    const place = `${platform}:${id}`;
    const isId = /^-?\d+$/.test(id);
    const isOpen =
      isId && !hasOwnRules && isOpenToAll(platform, channel, { ...sectionOf(groups['*']), ...sectionOf(group) });
    if (isOpen) plan.brings.push(`The group ${place}`);
    else
      plan.leaves.push(
        `The group ${place}: ${isId ? 'not all its members had the same rights, so it is off until /allow' : 'it is not a numeric id. Use /allow'}`,
      );
    if (isId)
      plan.records.push(({ store }) =>
        store.commit([
          sql`INSERT INTO places (place, allowed) VALUES (${place}, ${Number(isOpen)}) ON CONFLICT DO NOTHING`,
        ]),
      );
  }
}

export async function planChannels(source: Source, plan: Plan): Promise<void> {
  const { defaults: _, ...channels } = sectionOf(source.config.channels);
  const owners = await planOwners(source, plan, Object.keys(channels));
  for (const [platform, written] of Object.entries(channels)) {
    const { accounts, ...root } = sectionOf(written);
    const names = Object.keys(sectionOf(accounts));
    const chosen = names.includes('default') || root.botToken || root.token ? 'default' : (names[0] ?? 'default');
    const channel = { ...root, ...sectionOf(at(accounts, chosen)) };
    const isUsable = platforms.includes(platform) && root.enabled !== false && channel.enabled !== false;
    await plan.bring(`The platform ${platform}`, async () => {
      if (!isUsable) throw new UserError('only Telegram and Discord are brought, and only if they are enabled');
      const variable = `${platform.toUpperCase()}_BOT_TOKEN`;
      const inFile = channel.tokenFile && (await readText(pathIn(source, String(channel.tokenFile))))?.trim();
      const token = plan.secrets.keep(
        variable,
        textIn(source, inFile || channel.botToken || channel.token || `\${${variable}}`),
      );
      plan.add(['adapters', platform], {
        token,
        ...(channel.apiRoot ? { apiRoot: textIn(source, channel.apiRoot) } : {}),
      });
    });
    const others = names.filter((name) => name !== chosen);
    for (const name of others) plan.leaves.push(`The ${platform} account ${name}: Errand has one bot on a platform`);
    if (!isUsable || others.length > 0) plan.isShared = true;
    if (isUsable) await planAccess(source, plan, platform, channel, owners);
  }
  const paired = await rowsIn(source, 'channel_pairing_allow_entries');
  if (paired.length > 0) plan.leaves.push(`Senders approved by pairing (${paired.length}): let them in with /level`);
  if (paired.length > owners.length) plan.isShared = true;
}
