import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { takesPart } from '../../session/actor.ts';
import { dropAnswersIn } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import type { SessionState } from '../../session/state.ts';
import { requestStop, type Stop, stopEffects } from '../../session/stop.ts';
import { runningWork, stopAll, type Work } from '../../session/work.ts';
import { UserError } from '../../util/errors.ts';
import { lines, type Text } from '../../util/text.ts';
import { commandTexts } from './texts.ts';

const texts = {
  stopped: { en: 'Stopped.', zh: '已停止。' },
  stoppedAll: (count: number): Text => ({
    en: `Stopped, with ${count} in the background.`,
    zh: `已停止，包括 ${count} 项后台工作。`,
  }),
  othersLeft: (count: number): Text => ({
    en: `Background work that others started will go on (${count}): only they, or someone who may use stop_task, can stop it.`,
    zh: `其他人启动的 ${count} 项工作会继续：只有他们自己或有 stop_task 权限的人可以停止。`,
  }),
  nothing: { en: 'Nothing is running.', zh: '没有正在进行的工作。' },
  onlyBackground: {
    en: 'No turn is running. /stop all stops the background work.',
    zh: '当前没有进行中的回合。/stop all 可停止后台工作。',
  },
  notYours: {
    en: 'Only whoever opened this turn, or someone of level 2, can stop it.',
    zh: '只有发起这一轮的人或 2 级用户可以停止它。',
  },
};

/** Finds how much of the chat's turn and its calls this person may stop. `left` is true if something else keeps running. */
function stoppablePart(
  { turn, calls }: SessionState,
  { person, chat }: Asker,
  rank: number,
): { stop?: Stop; left: boolean } {
  const mayStopAny = rank >= 2 || chat.address.type === 'dm';
  const opener = turn?.inputs.find((input) => input.actor)?.actor;
  const stopsTurn = turn !== undefined && (mayStopAny || takesPart(person, opener));
  // The turn's own calls are named too, since they may be detached before the stop arrives.
  const own = calls.filter((call) => (call.detached ? mayStopAny || takesPart(person, call.actor) : stopsTurn));
  const stop = { turn: stopsTurn ? turn.number : undefined, calls: own.map((call) => call.id), by: person };
  return {
    stop: stopsTurn || own.length > 0 ? stop : undefined,
    left: (turn !== undefined && !stopsTurn) || own.length < calls.length,
  };
}

/** Anyone may stop what they started. Stopping other people's work needs the right to `stop_task`. */
export function mayStop(core: Core, person: Person, rank: number, work: Work): boolean {
  return (
    takesPart(person, work.actor) || core.authority.allows(rank, { capability: 'tool:stop_task', risk: 'dangerous' })
  );
}

/** Timers are not stopped: they are not running, and `/cron` manages them. */
async function runningIn({ store }: Core, chat: Session): Promise<Work[]> {
  return (await runningWork(store, chat)).filter((work) => work.kind !== 'timer');
}

const stopRest = defineAction<Person>('stop.all');

/**
 * The chat may start more work between the reading of its state and the commit of `/stop all`. This looks again in the
 * chat's own order, where nothing can start meanwhile, and before any later message is taken.
 */
export function stopRestHandler(core: Core): Handler {
  return stopRest.handledBy(async ({ session: chat, state }, person) => {
    const rank = await core.authority.rankOf(person, chat.address);
    const { stop } = stoppablePart(state, { person, chat }, rank);
    const stoppable = (await runningIn(core, chat)).filter((work) => mayStop(core, person, rank, work));
    return [...(stop ? stopEffects(state, stop) : []), ...stopAll(chat, stoppable, person)];
  });
}

export async function stop(core: Core, asker: Asker, all: boolean): Promise<Handled> {
  const { person, chat } = asker;
  const rank = await core.authority.rankOf(person, chat.address);
  const turn = stoppablePart(await core.sessions.stateOf(chat), asker, rank);
  const running = await runningIn(core, chat);
  const stoppable = all ? running.filter((work) => mayStop(core, person, rank, work)) : [];
  const changes = [...(turn.stop ? requestStop(chat.id, turn.stop) : []), ...stopAll(chat, stoppable, person)];
  const rest = all ? stopRest.post(chat.id, person, { key: `stop.all:${person.id}` }) : [];

  const othersLeft = all && running.length > stoppable.length && texts.othersLeft(running.length - stoppable.length);
  if (changes.length > 0) {
    return {
      changes: [...changes, ...rest],
      reply: lines(stoppable.length > 0 ? texts.stoppedAll(stoppable.length) : texts.stopped, othersLeft),
    };
  }
  if (turn.left) return { reply: texts.notYours, changes: rest };
  return { reply: othersLeft || (running.length > 0 ? texts.onlyBackground : texts.nothing), changes: rest };
}

export function stopCommand(core: Core): Command {
  return {
    name: 'stop',
    usage: '[all]',
    help: {
      en: 'Stop this turn, or with "all" the background work too',
      zh: '停止当前这一轮；加 all 则连后台工作一起停止',
    },
    risk: 'safe',
    complete: () => ['all'],
    async run(args, incoming) {
      if (!/^(all|全部)?$/i.test(args)) throw new UserError(commandTexts.usage('/stop [all]'));
      const { reply, changes = [] } = await stop(core, incoming, args !== '');
      const { chat, person, rank } = incoming;
      const dropped = args ? [dropAnswersIn(chat.address, { asker: person.id, others: rank >= 2 })] : [];
      return { reply, changes: [...changes, ...dropped] };
    },
  };
}
