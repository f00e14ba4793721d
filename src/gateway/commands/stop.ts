import type { Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { takesPart } from '../../session/actor.ts';
import { defineAction, type Handler, type Work } from '../../session/hooks.ts';
import { dropAnswersIn } from '../../session/outbox.ts';
import type { Session } from '../../session/records.ts';
import type { SessionState } from '../../session/state.ts';
import { requestStop, type Stop, stopEffects } from '../../session/stop.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { lines } from '../../util/text.ts';
import { commandTexts, stopTexts } from './texts.ts';

/** As much of the chat's turn and its calls as this person may stop. `left` says that something goes on. */
function partOf({ turn, calls }: SessionState, { person, chat }: Asker, rank: number): { stop?: Stop; left: boolean } {
  const anyones = rank >= 2 || chat.address.type === 'dm';
  const opener = turn?.inputs.find((input) => input.actor)?.actor;
  const stopsTurn = turn !== undefined && (anyones || takesPart(person, opener));
  // The turn's own calls are named too, since they may be detached before the stop arrives.
  const own = calls.filter((call) => (call.detached ? anyones || takesPart(person, call.actor) : stopsTurn));
  const stop = { turn: stopsTurn ? turn.number : undefined, calls: own.map((call) => call.id), by: person };
  return {
    stop: stopsTurn || own.length > 0 ? stop : undefined,
    left: (turn !== undefined && !stopsTurn) || own.length < calls.length,
  };
}

/** Anyone may stop what they started. The rest is judged as the tool that does the same. */
export function mayStop(core: Core, person: Person, rank: number, work: Work): boolean {
  return (
    takesPart(person, work.actor) || core.authority.allows(rank, { capability: 'tool:stop_task', risk: 'dangerous' })
  );
}

/** Timers are not stopped: they are not running, and `/cron` manages them. */
async function runningIn({ sessions }: Core, chat: Session): Promise<Work[]> {
  return (await sessions.work(chat)).filter((work) => work.kind !== 'timer');
}

async function stopEach(work: readonly Work[], by: Person): Promise<Change[]> {
  return (await Promise.all(work.map((each) => each.stop(by)))).flat();
}

const stopRest = defineAction<Person>('stop.all');

/**
 * The chat may start more work between the reading of its state and the commit of `/stop all`. This looks again in the
 * chat's own order, where nothing can start meanwhile, and before any later message is taken.
 */
export function stopRestHandler(core: Core): Handler {
  return stopRest.handledBy(async ({ session: chat, state }, person) => {
    const rank = await core.authority.rankOf(person, chat.address);
    const { stop } = partOf(state, { person, chat }, rank);
    const stoppable = (await runningIn(core, chat)).filter((work) => mayStop(core, person, rank, work));
    return [...(stop ? stopEffects(state, stop) : []), ...(await stopEach(stoppable, person))];
  });
}

export async function stop(core: Core, asker: Asker, all: boolean): Promise<Handled> {
  const { person, chat } = asker;
  const rank = await core.authority.rankOf(person, chat.address);
  const turn = partOf(await core.sessions.stateOf(chat), asker, rank);
  const running = await runningIn(core, chat);
  const stoppable = all ? running.filter((work) => mayStop(core, person, rank, work)) : [];
  const changes = [...(turn.stop ? requestStop(chat.id, turn.stop) : []), ...(await stopEach(stoppable, person))];
  const rest = all ? stopRest.post(chat.id, person, { key: `stop.all:${person.id}` }) : [];

  const othersLeft =
    all && running.length > stoppable.length && stopTexts.othersLeft(running.length - stoppable.length);
  if (changes.length > 0) {
    return {
      changes: [...changes, ...rest],
      reply: lines(stoppable.length > 0 ? stopTexts.stoppedAll(stoppable.length) : stopTexts.stopped, othersLeft),
    };
  }
  if (turn.left) return { reply: stopTexts.notYours, changes: rest };
  return { reply: othersLeft || (running.length > 0 ? stopTexts.onlyBackground : stopTexts.nothing), changes: rest };
}

export function stopCommand(core: Core): Command {
  return {
    name: 'stop',
    usage: '[all]',
    help: stopTexts.help,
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
