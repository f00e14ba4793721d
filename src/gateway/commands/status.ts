// `/status` and `/whoami`, which report and change nothing.

import { showPerson } from '../../authority/cards/lines.ts';
import { decide } from '../../authority/decide.ts';
import { permissionOf, standingOf } from '../../authority/judgement.ts';
import { placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Command, Incoming } from '../../feature.ts';
import { timezone } from '../../session/settings.ts';
import { attachedCalls, type SessionState } from '../../session/state.ts';
import { accessTo, allTools } from '../../session/toolbox.ts';
import { runningWork } from '../../session/work.ts';
import { figure } from '../../util/figure.ts';
import { lines, type Text } from '../../util/text.ts';
import { shownTime } from '../../util/time.ts';
import { triggerMode } from '../inbound/trigger.ts';
import { showRank } from './level.ts';
import { showModel } from './model.ts';
import { mutedUntil, muteEndsAt } from './mute.ts';
import { commandTexts } from './texts.ts';

const texts = {
  activity: {
    idle: { en: 'No turn is running.', zh: '当前没有进行中的回合。' },
    working: { en: 'A turn is running. /stop ends it.', zh: '有一轮正在进行，/stop 可停止。' },
    waiting: { en: 'A turn is waiting. /stop ends it.', zh: '有一轮正在等待，/stop 可停止。' },
  },
  muted: (until: Text | undefined): Text => ({
    en: `Muted until ${until?.en ?? '/unmute'}`,
    zh: `已静音，直到 ${until?.zh ?? '/unmute'}`,
  }),
  cards: (count: number): Text => ({ en: `Cards waiting for an answer: ${count}`, zh: `待回应的卡片：${count}` }),
  work(counts: Readonly<Record<string, number>>): Text {
    const kinds = Object.entries(counts).map(([kind, count]) => ({ ...commandTexts.workKind(kind), count }));
    return {
      en: `In the background: ${kinds.map(({ en, count }) => `${count} ${en}${count === 1 ? '' : 's'}`).join(', ')}`,
      zh: `后台：${kinds.map(({ zh, count }) => `${count} 个${zh}`).join('、')}`,
    };
  },
  context: (tokens: number): Text => ({
    en: `Context: ${figure(tokens)} tokens`,
    zh: `上下文：${figure(tokens)} token`,
  }),
  group: (place: string): Text => ({ en: `This group: ${place}`, zh: `本群：${place}` }),
  freeTools: (names: readonly string[]): Text => ({
    en: `Tools that I may use for you: ${names.join(', ')}`,
    zh: `我可以为你使用的工具：${names.join('、')}`,
  }),
  toolsOnCard: (names: readonly string[]): Text => ({
    en: `With the owner's approval: ${names.join(', ')}`,
    zh: `经主人批准后可用：${names.join('、')}`,
  }),
};

function activityOf(state: SessionState): keyof typeof texts.activity {
  if (!state.turn) return 'idle';
  const parked = attachedCalls(state).some(({ stage }) => stage === 'held' || stage === 'parked');
  return parked || mutedUntil.get(state) ? 'waiting' : 'working';
}

/** Tokens are counted by a feature, which the gateway may not import, so `app.ts` passes this line in. */
export type UsageLine = (core: Core, incoming: Incoming) => Promise<Text>;

async function showStatus(core: Core, incoming: Incoming, usageLine: UsageLine): Promise<Text> {
  const { chat, settings } = incoming;
  const state = await core.sessions.stateOf(chat);
  const muted = mutedUntil.get(state) !== undefined;
  const endsAt = muted && (await muteEndsAt(core, chat.id));
  const openCards = await core.cards.countInTree(chat.id);
  const { mode } = await standingOf(core, chat);
  const work: Record<string, number> = {};
  for (const { kind } of await runningWork(core.store, chat)) work[kind] = (work[kind] ?? 0) + 1;
  return lines(
    texts.activity[activityOf(state)],
    muted && texts.muted(endsAt ? shownTime(endsAt, settings.get(timezone)) : undefined),
    openCards > 0 && texts.cards(openCards),
    Object.keys(work).length > 0 && texts.work(work),
    showModel(settings),
    `permissionMode: ${mode}`,
    chat.address.type === 'group' && `trigger: ${settings.get(triggerMode)}`,
    state.last?.tokens !== undefined && texts.context(state.last.tokens),
    await usageLine(core, incoming),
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
      const need = permissionOf(tool);
      const waiver = mode === 'auto' || authority.isPreapproved(need.capability) ? 'listed' : undefined;
      const { verdict } = decide({
        requirement: authority.requirementOf(need),
        participants: [rank],
        waiver,
        escalate,
      });
      return { name: tool.name, verdict };
    });
  const [free = [], onCard = []] = ['run', 'ask'].map((wanted) =>
    abridged(tools.filter(({ verdict }) => verdict === wanted).map(({ name }) => name)),
  );
  const place = placeOf(chat.address);
  return lines(
    showRank(showPerson(person), rank),
    place && texts.group(place),
    free.length > 0 && texts.freeTools(free),
    onCard.length > 0 && texts.toolsOnCard(onCard),
  );
}

export function statusCommands(core: Core, usageLine: UsageLine): Command[] {
  return [
    {
      name: 'status',
      help: { en: 'What I am doing in this chat', zh: '查看我在本聊天的状态' },
      risk: 'safe',
      run: async (_, incoming) => ({ reply: await showStatus(core, incoming, usageLine) }),
    },
    {
      name: 'whoami',
      help: { en: 'Your id, your level and the tools that it gives you', zh: '查看你的 ID、等级和可用的工具' },
      risk: 'safe',
      run: async (_, incoming) => ({ reply: await showAsker(core, incoming) }),
    },
  ];
}
