import * as z from 'zod';
import { ownerRank } from '../../authority/decide.ts';
import { needsInput } from '../../authority/grants/needs.ts';
import type { Core } from '../../core.ts';
import type { Launcher } from '../../features/shell/launcher.ts';
import { soleIdentity } from '../../session/actor.ts';
import { noOrigin, outside } from '../../session/origin.ts';
import { timezone } from '../../session/settings.ts';
import { type CallScope, type Outcome, type Tool, tool } from '../../session/tool.ts';
import { OwnRefusal, UserError } from '../../util/errors.ts';
import { lines } from '../../util/text.ts';
import { newSchedule, refuseUnattended, saveSchedule, short, words } from '../create.ts';
import { destinationOf, pinDestination, toInput } from '../destination.ts';
import { type Source, schedulesOf } from '../records.ts';
import { scheduleTexts, toolGroup } from '../texts.ts';
import { endOf, pinTime, readInterval, readZone } from '../times.ts';
import { lastSeen, permissionToRead } from './checker.ts';

/** For each person in each chat. */
const maxWatches = { member: 3, trusted: 20, owner: 1000 };

const input = z
  .object({
    url: z.string().trim().max(2000).optional(),
    command: z.string().trim().max(4000).optional(),
    every: z.coerce.string().max(100).describe('Such as "10m", "2h" or "1d"'),
    prompt: words.or(z.literal('')).optional(),
    until: short,
    to: toInput,
    needs: needsInput,
  })
  .refine(({ url, command }) => !url !== !command, 'Give either url or command.');

type Input = z.infer<typeof input> & { sandboxed?: boolean };

const repeats = {
  en: 'It repeats, with nobody there to ask, until it ends or someone deletes it.',
  zh: '它会在无人值守的情况下重复，直到结束或被删除。',
};

async function checkRoom({ store, authority }: Core, { session, actor }: CallScope): Promise<void> {
  const person = soleIdentity(actor);
  const rank = await authority.rankOf(person, session.address);
  const limit = rank === ownerRank ? maxWatches.owner : rank >= 1 ? maxWatches.trusted : maxWatches.member;
  const own = (await schedulesOf(store, session.id)).filter(
    (each) => each.kind === 'watch' && each.person.id === person.id,
  );
  if (own.length >= limit)
    throw new UserError(
      `The asker already has ${limit} watches here, which is the limit. Delete one first; /cron lists them.`,
    );
}

async function createWatch(core: Core, launcher: Launcher, given: Input, scope: CallScope): Promise<Outcome> {
  const { url, command = '', sandboxed, prompt = '', until } = given;
  const { session, settings, signal, call, now } = scope;
  const source: Source = url ? { url, only: call.clearance?.hosts } : { command, sandboxed };
  const person = soleIdentity(scope.actor);
  await core.authority.demand(person, session.address, permissionToRead(source), 'watch');
  await checkRoom(core, scope);
  const [everyMs, zone] = [readInterval(given.every), readZone(settings.get(timezone))];
  const watch = newSchedule(scope, {
    kind: 'watch',
    text: prompt,
    source,
    person,
    fresh: true,
    to: await destinationOf(core, scope, given),
    rule: { type: 'interval', everyMs },
    zone,
    nextAt: now + everyMs,
    endsAt: endOf({ until, timezone: zone }, now),
  });
  const { grantForHost, wasApprovedWith } = await import('../../features/shell/network.ts');
  const mayReach = async (host: string): Promise<boolean> =>
    wasApprovedWith(core, scope, host) || (await grantForHost(core, scope, host, command)) !== undefined;
  const { lookAt } = await import('./look.ts');
  try {
    const { seen } = await lookAt(core, launcher, {
      session,
      settings,
      signal,
      source,
      people: scope.call.actor.people,
      mayReach,
    });
    const found =
      seen && 'seen' in seen ? `a feed with ${seen.seen.length} entries` : `${seen?.lines.length} lines of text`;
    return {
      result: `Set ${watch.id}: ${scheduleTexts.timing(watch).en}. The source has ${found} now. Nothing is posted until that changes.`,
      effects: [...saveSchedule(scope, watch), ...(seen ? [lastSeen.set(watch.id, seen)] : [])],
    };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    // Any message but Errand's own refusal may repeat what the source said.
    const ofSource = url ? outside('web') : { ...outside('tool'), byModel: true as const };
    const origin = url && error instanceof OwnRefusal ? noOrigin : ofSource;
    return { result: `No watch was made. ${error.message}`, isError: true, origin };
  }
}

export function watchTool(core: Core, launcher: Launcher): Tool {
  return tool<Input>({
    name: 'watch',
    description:
      "Check a page, a feed (url) or a command's output at an interval, without a model, so prefer it to a polling job. " +
      'Each change is posted, or given to prompt, which runs unattended and may stay silent. It lasts until deleted, or until a date. ' +
      'List needs only for what the prompt or the command must be granted.',
    input,
    risk: 'safe',
    // Needs are granted only by a card.
    riskOf: ({ command, needs, to }) => (command || to || needs?.length ? 'dangerous' : 'safe'),
    grant: { pattern: 'command', words: { en: 'watch for changes', zh: '监视变化' } },
    intent: ({ url, command = '', needs, to }) =>
      url
        ? { nature: to ? undefined : 'steers', target: { type: 'name', value: url }, sendsTo: [new URL(url)], needs }
        : { target: { type: 'command', value: command }, needs },
    repeatable: true,
    once: true,
    group: toolGroup,
    offered: ({ session }) => session.kind === 'chat',
    async pin(given, scope) {
      refuseUnattended(scope);
      readInterval(given.every);
      const zone = readZone(scope.settings.get(timezone));
      const until =
        given.until && !/^never$/i.test(given.until) ? pinTime('until', given.until, zone, scope.now) : undefined;
      const pinned = { ...given, until, ...(await pinDestination(core, scope, given.to)) };
      if (given.url)
        return { ...pinned, url: (await import('../../features/web/download.ts')).parseUrl(given.url).href };
      if ((await launcher.caution())?.alwaysAsk)
        throw new UserError(
          'A command cannot be watched here: there is no sandbox, so each run would need an approval. "errand doctor" gives the cure.',
        );
      return launcher.pin(pinned);
    },
    check: (_, scope) => checkRoom(core, scope),
    caution: async ({ command }) => ({ text: lines(repeats, Boolean(command) && (await launcher.caution())?.text) }),
    run: (given, scope) => createWatch(core, launcher, given, scope),
  });
}
