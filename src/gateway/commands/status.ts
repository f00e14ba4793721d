// The commands that only tell: what the chat is doing, and who the asker is in it.
import { showPerson } from '../../authority/cards/approval-text.ts';
import { decide } from '../../authority/decide.ts';
import { needOf, standingOf } from '../../authority/judgement.ts';
import type { Mode } from '../../authority/settings.ts';
import { placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Incoming } from '../../feature.ts';
import { dayOf, tokensSpent } from '../../features/usage/ledger.ts';
import { tokensPerDay } from '../../features/usage/settings.ts';
import { usageTexts } from '../../features/usage/texts.ts';
import { model, timezone } from '../../session/settings.ts';
import { attachedCalls, type SessionState } from '../../session/state.ts';
import { accessTo, allTools } from '../../session/toolbox.ts';
import { lines, type Text } from '../../util/text.ts';
import { localTime } from '../../util/time.ts';
import { triggerMode } from '../inbound/trigger.ts';
import { endsByItself, mutedUntil } from './mute.ts';
import { levelTexts, statusTexts as texts } from './texts.ts';

export interface Status {
  activity: 'idle' | 'working' | 'waiting';
  mode: Mode;
  mutedUntil?: number;
  /** As of the last reply. */
  contextTokens?: number;
  openCards: number;
  /** How many pieces of work of each kind are running. */
  work: Record<string, number>;
}

function activityOf(state: SessionState): Status['activity'] {
  if (!state.turn) return 'idle';
  const parked = attachedCalls(state).some(({ stage }) => stage === 'held' || stage === 'parked');
  return parked || mutedUntil.get(state) ? 'waiting' : 'working';
}

async function statusOf(core: Core, { chat }: Asker): Promise<Status> {
  const state = await core.sessions.stateOf(chat);
  const own = { activity: activityOf(state), mutedUntil: mutedUntil.get(state), contextTokens: state.last?.tokens };
  const work: Status['work'] = {};
  for (const { kind } of await core.sessions.work(chat)) work[kind] = (work[kind] ?? 0) + 1;
  const { mode } = await standingOf(core, chat);
  return { ...own, mode, work, openCards: await core.cards.countInTree(chat.id) };
}

async function showStatus(core: Core, incoming: Incoming): Promise<Text> {
  const { chat, settings, now } = incoming;
  const { activity, mode, mutedUntil: until, contextTokens, openCards, work } = await statusOf(core, incoming);
  return lines(
    texts.activity[activity],
    until !== undefined && texts.muted(endsByItself(until) ? localTime(until, settings.get(timezone)) : undefined),
    openCards > 0 && texts.cards(openCards),
    Object.keys(work).length > 0 && texts.work(work),
    texts.model(settings.get(model)),
    `permissionMode: ${mode}`,
    chat.address.type === 'group' && `trigger: ${settings.get(triggerMode)}`,
    contextTokens !== undefined && texts.context(contextTokens),
    usageTexts.today(await tokensSpent(core.store, chat.id, dayOf(now, settings)), settings.get(tokensPerDay)),
  );
}

/** An MCP server may have hundreds of tools, so those that share a `prefix__` become `prefix__* (14)`. */
function abridged(names: readonly string[]): string[] {
  const families = new Map<string, string[]>();
  for (const name of names) {
    const family = name.replace(/^(\w+?__.+?__).+/, '$1*');
    families.set(family, [...(families.get(family) ?? []), name]);
  }
  return [...families].flatMap(([family, members]) => (members.length > 3 ? `${family} (${members.length})` : members));
}

async function showAsker(core: Core, { person, chat, rank, settings, now }: Incoming): Promise<Text> {
  const { authority } = core;
  const { mode, escalate } = await standingOf(core, chat);
  const state = await core.sessions.stateOf(chat);
  const scope = { session: chat, state, settings, now, signal: AbortSignal.abort() };
  const tools = allTools(core.features)
    .filter((tool) => accessTo(core.features, scope, tool) !== 'withdrawn' && (mode !== 'plan' || tool.readOnly))
    .map((tool) => {
      const need = needOf(tool);
      const preapproved = mode === 'auto' || authority.isPreapproved(need.capability);
      const { verdict } = decide({ requirement: authority.requirementOf(need), ranks: [rank], preapproved, escalate });
      return { name: tool.name, verdict };
    });
  const [free = [], onCard = []] = ['run', 'ask'].map((wanted) =>
    abridged(tools.filter(({ verdict }) => verdict === wanted).map(({ name }) => name)),
  );
  const place = placeOf(chat.address);
  return lines(
    levelTexts.has(showPerson(person), rank),
    place && texts.group(place),
    free.length > 0 && texts.freeTools(free),
    onCard.length > 0 && texts.toolsOnCard(onCard),
  );
}

export function statusCommands(core: Core): Command[] {
  return [
    {
      name: 'status',
      help: texts.status,
      risk: 'safe',
      run: async (_, incoming) => ({ reply: await showStatus(core, incoming) }),
    },
    {
      name: 'whoami',
      help: texts.whoami,
      risk: 'safe',
      run: async (_, incoming) => ({ reply: await showAsker(core, incoming) }),
    },
  ];
}
