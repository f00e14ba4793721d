// The chaos run's errands on three processes, while processes are killed and frozen and PostgreSQL crashes.
// ERRAND_CHAOS_CHATS=200 makes it the full run, and ERRAND_CHAOS_SEED changes the faults.
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { Dice } from '../../chaos/dice.ts';
import { audit } from '../../chaos/ledger.ts';
import { Sends } from '../../chaos/sends.ts';
import { groupAt, transcriptOf, Workload, workloadConfig } from '../../chaos/workload.ts';
import { sharedPostgres } from '../kit/databases.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { until } from '../kit/until.ts';
import type { Machine } from './fleet.ts';
import { openFleet } from './setup.ts';

const isFullRun = process.env.ERRAND_CHAOS_CHATS !== undefined;
const chatCount = Number(process.env.ERRAND_CHAOS_CHATS ?? 12);
const seed = Number(process.env.ERRAND_CHAOS_SEED ?? 1);
const patienceMs = isFullRun ? 180_000 : 90_000;

/** Each fault strikes the process that makes a certain model call of its wave of chats. */
function planFaults() {
  const dice = new Dice(seed, 'faults');
  const rounds = Array.from({ length: isFullRun ? 3 : 1 }, () =>
    dice.shuffled(['kill', 'freeze', 'database'] as const),
  );
  const chats = Array.from({ length: chatCount }, (_, index) => index);
  return rounds.flat().map((kind, index, { length }) => {
    const wave = chats.filter((chat) => chat % length === index);
    return { kind, wave, atCall: 1 + dice.below(wave.length * 3) };
  });
}

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test(`${chatCount} chats lose nothing and repeat nothing (seed ${seed})`, { timeout: 900_000 }, async () => {
    const server = await sharedPostgres();
    const calls: { machine: Machine; session: string; at: number }[] = [];
    let trap: { atCall: number; spring(machine: Machine): Promise<unknown> } | undefined;

    const fleet = await openFleet({
      ...workloadConfig,
      async model(request, machine) {
        // A workflow's agents are alike in every chat, so no fault waits for one of them.
        const [session] = /(ask|card)-\d+\./.exec(transcriptOf(request)) ?? [];
        if (session) calls.push({ machine, session, at: performance.now() });
        if (session && trap?.atCall === calls.length) await trap.spring(machine);
        return workload.answer(request);
      },
    });
    const workload = new Workload(fleet);
    const machines = [await fleet.add('start'), await fleet.add('start'), await fleet.add('worker')];
    await Promise.all(machines.map((machine) => machine.start()));
    const sends = await Sends.watch(fleet);

    const takeoversMs: number[] = [];
    const strikes = {
      kill: (machine: Machine) => machine.end('SIGKILL'),
      freeze: async (machine: Machine) => machine.signal('SIGSTOP'),
      database: () => server.crash(),
    };
    for (const { kind, wave, atCall } of planFaults()) {
      const struck = calls.length + atCall;
      const endGap = sends.gap();
      let striking: Promise<unknown> | undefined;
      trap = { atCall: struck, spring: (machine) => (striking = strikes[kind](machine)) };
      for (const chat of wave) {
        workload.ask('subtask', groupAt(chat));
        workload.ask(chat % 4 === 0 ? 'workflow' : chat % 4 === 1 ? 'job' : 'reminder', groupAt(chat));
      }
      const victim = await until(
        () => calls[struck - 1],
        () => `a model call to interrupt:\n${fleet.log}`,
        patienceMs,
      );
      await striking;
      if (kind === 'database') {
        await sleep(1000);
        await server.start();
      } else {
        const resumed = await until(
          () =>
            calls
              .slice(struck)
              .find(({ session, machine }) => session === victim.session && machine !== victim.machine),
          () => `${victim.session} to be taken over:\n${fleet.log}`,
          patienceMs,
        );
        takeoversMs.push(Math.round(resumed.at - victim.at));
        if (kind === 'kill') await victim.machine.start();
        else victim.machine.signal('SIGCONT');
      }
      endGap();
    }

    const ledger = await audit(workload, sends, patienceMs);
    if (isFullRun) console.info(`${ledger.table}\nSessions were taken over after ${takeoversMs.join(', ')} ms.`);
    expect(ledger.faults, fleet.log).toEqual([]);
    expect(ledger.givenUp).toBe(0);
    expect(workload.inDoubt.size, 'commands that were interrupted').toBeLessThan(chatCount / 2);
    expect(
      machines.map(({ isRunning }) => isRunning),
      fleet.log,
    ).toEqual([true, true, true]);
    expect(takeoversMs, 'faults that interrupted a model call').toHaveLength(isFullRun ? 6 : 2);
    if (isFullRun) expect(Math.max(...takeoversMs)).toBeLessThan(15_000);
  });
});
