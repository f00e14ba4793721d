import type { Person } from '../base/chat.ts';
import { UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import type { Asker, Command, Handled } from '../feature.ts';
import { dropAnswersIn } from '../outbox/outbox.ts';
import { takesPart } from '../session/actor.ts';
import type { Work } from '../session/hooks.ts';
import { requestStop } from '../session/stop.ts';
import type { Change } from '../store/store.ts';
import { commandTexts, stopTexts } from '../texts/commands.ts';
import { lines } from '../texts/text.ts';

/** Stops as much of the chat's turn and its detached calls as this person may. `left` says that something goes on. */
export async function stopTurn(
  core: Core,
  { person, chat }: Asker,
  anyones: boolean,
): Promise<{ changes: Change[]; left: boolean }> {
  const { turn, calls } = await core.sessions.stateOf(chat);
  const opener = turn?.inputs.find((input) => input.actor)?.actor;
  const stopsTurn = turn !== undefined && (anyones || takesPart(person, opener));
  const detached = calls.filter((call) => call.detached);
  const own = detached.filter((call) => anyones || takesPart(person, call.actor)).map((call) => call.id);
  const changes =
    stopsTurn || own.length > 0
      ? requestStop(chat.id, { turn: stopsTurn ? turn.number : undefined, calls: own, by: person })
      : [];
  return { changes, left: (turn !== undefined && !stopsTurn) || own.length < detached.length };
}

/** Anyone may stop what they started. The rest is judged as the tool that does the same. */
export function mayStop(core: Core, person: Person, rank: number, work: Work): boolean {
  return (
    takesPart(person, work.actor) || core.authority.allows(rank, { capability: 'tool:stop_task', risk: 'dangerous' })
  );
}

/** Timers are not stopped: they are not running, and `/cron` manages them. */
export async function stop(core: Core, asker: Asker, all: boolean): Promise<Handled> {
  const { person, chat } = asker;
  const rank = await core.authority.rankOf(person, chat.address);
  const turn = await stopTurn(core, asker, rank >= 2 || chat.address.type === 'dm');
  const running = (await core.sessions.work(chat)).filter((work) => work.kind !== 'timer');
  const stoppable = all ? running.filter((work) => mayStop(core, person, rank, work)) : [];
  const changes = [...turn.changes];
  for (const work of stoppable) changes.push(...(await work.stop(person)));

  const othersLeft =
    all && running.length > stoppable.length && stopTexts.othersLeft(running.length - stoppable.length);
  if (changes.length > 0) {
    return {
      changes,
      reply: lines(stoppable.length > 0 ? stopTexts.stoppedAll(stoppable.length) : stopTexts.stopped, othersLeft),
    };
  }
  if (turn.left) return { reply: stopTexts.notYours };
  return { reply: othersLeft || (running.length > 0 ? stopTexts.onlyBackground : stopTexts.nothing) };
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
