// Chats with cards, subtasks, commands, timers and workflows on three processes, while processes are killed and frozen
// and PostgreSQL crashes. ERRAND_CHAOS_CHATS=200 makes it the full run, and ERRAND_CHAOS_SEED changes the faults.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { sharedPostgres } from '../kit/databases.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { until } from '../kit/until.ts';
import { type Answer, type SeenRequest, textOf } from '../standins/model.ts';
import type { Room } from '../standins/platform.ts';
import { dmOf, type Fleet, type Machine, owner } from './fleet.ts';
import { openFleet } from './setup.ts';

const isFullRun = process.env.ERRAND_CHAOS_CHATS !== undefined;
const chatCount = Number(process.env.ERRAND_CHAOS_CHATS ?? 12);
const seed = Number(process.env.ERRAND_CHAOS_SEED ?? 1);
const patienceMs = isFullRun ? 180_000 : 60_000;

const chats = Array.from({ length: chatCount }, (_, index) => index);
const roomOf = (chat: number): Room => ({ type: 'group', id: `-100${5000 + chat}`, title: `Group ${chat}` });
const hasWorkflow = (chat: number) => chat % 4 === 0;
const occurrences = (text: string, part: string) => text.split(part).length - 1;
const transcriptOf = ({ messages }: SeenRequest) => messages.map(textOf).join('\n');
const expectedIn = (chat: number) => [
  `Heard report-${chat}.`,
  `reminder-${chat}.`,
  ...(hasWorkflow(chat) ? [`Heard flow-${chat}-AB.`] : []),
];

/** Each fault strikes the process that makes a certain model call of its wave of chats. */
function planFaults() {
  const kinds = ['kill', 'freeze', 'database'] as const;
  const rounds = fc.sample(fc.shuffledSubarray([...kinds], { minLength: 3 }), { seed, numRuns: isFullRun ? 3 : 1 });
  const waveSize = Math.ceil(chatCount / rounds.flat().length);
  return rounds.flat().map((kind, index) => {
    const wave = chats.slice(index * waveSize, (index + 1) * waveSize);
    const [atCall = 1] = fc.sample(fc.noBias(fc.integer({ min: 1, max: wave.length * 3 })), { seed: seed + index });
    return { kind, wave, atCall };
  });
}

function answer(request: SeenRequest, effectsFile: string): Answer {
  const { fresh, tools, results } = request;
  if (tools.includes('report_to_parent')) {
    const [, task, name] = /(work|echo)-(\w+)\./.exec(transcriptOf(request)) ?? [];
    if (task === 'echo') return name ?? '';
    if (results.length === 0) {
      return { calls: [{ name: 'bash', input: { command: `echo ${name} >> ${effectsFile}; expr 6000 + 42` } }] };
    }
    const report = `report-${name}. ${fresh.includes('6042') ? 'It ran.' : 'It was interrupted.'}`;
    return { calls: [{ name: 'report_to_parent', input: { report } }] };
  }
  const chat = /begin-(\d+)\./.exec(fresh)?.[1];
  if (!chat)
    return (
      fresh
        .match(/(report-\d+|flow-\d+-AB|end)\./g)
        ?.map((news) => `Heard ${news}`)
        .join(' ') ?? 'Started'
    );
  const script = `export const meta = { name: 'pair' };
    return 'flow-${chat}-' + (await parallel(['A', 'B'].map((name) => () => agent('echo-' + name + '.')))).join('') + '.';`;
  return {
    calls: [
      { name: 'remind', input: { text: `reminder-${chat}.`, at: 'in 5 seconds' } },
      { name: 'create_subtask', input: { task: `work-${chat}.` } },
      ...(hasWorkflow(Number(chat)) ? [{ name: 'run_workflow', input: { script } }] : []),
    ],
  };
}

function approveEveryCard({ platform }: Fleet): void {
  const pressed = new Set<string>();
  platform.onChange((room, { id, buttons: [approve] }) => {
    if (room.id !== owner.id || !approve || pressed.has(id)) return;
    pressed.add(id);
    void platform.press(owner, dmOf(owner), id, approve.data);
  });
}

/** Telegram may get a message twice when a crash falls before its receipt, so they are counted as they are queued. */
const recordQueuedMessages = `
  CREATE TABLE said (parcel TEXT);
  CREATE FUNCTION say() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO said VALUES (NEW.parcel); RETURN NEW; END';
  CREATE TRIGGER saying AFTER INSERT ON outbox FOR EACH ROW EXECUTE FUNCTION say()`;

describe.skipIf(lacksPostgres)(postgresSuite, () => {
  test(`${chatCount} chats lose nothing and repeat nothing (seed ${seed})`, { timeout: 900_000 }, async () => {
    const server = await sharedPostgres();
    const histories = new Map<number, string>();
    const calls: { machine: Machine; opening: string; at: number }[] = [];
    let trap: { atCall: number; spring(machine: Machine): Promise<unknown> } | undefined;

    const fleet: Fleet = await openFleet({
      config: { authority: { restrictedPolicy: { allow: ['tool:bash'] } }, shell: { sandbox: 'off' } },
      settings: { 'subtask.progressLabels': false },
      async model(request, machine) {
        const transcript = transcriptOf(request);
        // A workflow's agents are alike in every chat, so no fault waits for one of them.
        const [opening] = /(begin|work)-\d+\./.exec(transcript) ?? [];
        if (opening) calls.push({ machine, opening, at: performance.now() });
        if (opening && trap?.atCall === calls.length) await trap.spring(machine);
        if (request.fresh.includes('end.')) histories.set(Number(opening?.match(/\d+/)), transcript);
        return answer(request, join(fleet.dir, 'effects'));
      },
    });
    const machines = [await fleet.add('start'), await fleet.add('start'), await fleet.add('worker')];
    await Promise.all(machines.map((machine) => machine.start()));
    await fleet.rows(recordQueuedMessages);
    approveEveryCard(fleet);

    const takeoversMs: number[] = [];
    for (const { kind, wave, atCall } of planFaults()) {
      const struck = calls.length + atCall;
      let striking: Promise<unknown> | undefined;
      const strikes = {
        kill: (machine: Machine) => machine.end('SIGKILL'),
        freeze: async (machine: Machine) => machine.signal('SIGSTOP'),
        database: () => server.crash(),
      };
      trap = { atCall: struck, spring: (machine) => (striking = strikes[kind](machine)) };
      for (const chat of wave) fleet.platform.say(owner, roomOf(chat), `@bot begin-${chat}.`);
      const victim = await until(
        () => calls[struck - 1],
        () => `a model call to interrupt:\n${fleet.log}`,
        patienceMs,
      );
      await striking;
      if (kind === 'database') {
        await sleep(1000);
        await server.start();
        continue;
      }
      const resumed = await until(
        () =>
          calls.slice(struck).find(({ opening, machine }) => opening === victim.opening && machine !== victim.machine),
        () => `${victim.opening} to be taken over:\n${fleet.log}`,
        patienceMs,
      );
      takeoversMs.push(Math.round(resumed.at - victim.at));
      if (kind === 'kill') await victim.machine.start();
      else victim.machine.signal('SIGCONT');
    }

    for (const chat of chats) for (const text of expectedIn(chat)) await fleet.sees(roomOf(chat), text, patienceMs);
    for (const chat of chats) fleet.platform.say(owner, roomOf(chat), '@bot end.');
    for (const chat of chats) await fleet.sees(roomOf(chat), 'Heard end.', patienceMs);
    await fleet.settle();

    const said = (await fleet.rows<{ parcel: string }>('SELECT parcel FROM said')).map((row) => row.parcel);
    const sent = said.filter((parcel) => parcel.includes('"action":"send"') && !parcel.includes('"buttons"')).join();
    const effectsFile = join(fleet.dir, 'effects');
    const effects = existsSync(effectsFile) ? readFileSync(effectsFile, 'utf8').split('\n') : [];
    for (const chat of chats) {
      const history = histories.get(chat) ?? '';
      const ran = effects.filter((line) => line === `${chat}`).length;
      for (const text of expectedIn(chat)) expect(occurrences(sent, text), text).toBe(1);
      expect(occurrences(history, `begin-${chat}.`), history).toBe(1);
      expect(occurrences(history, '<notice type="subtask"'), history).toBe(1);
      expect(occurrences(history, '<notice type="workflow" id'), history).toBe(Number(hasWorkflow(chat)));
      expect(history.includes('It ran.') ? [1] : [0, 1], `the command of chat ${chat}`).toContain(ran);
    }
    const sessions = await fleet.rows("SELECT 1 FROM sessions WHERE kind = 'subtask'");
    expect(sessions).toHaveLength(chatCount + 2 * chats.filter(hasWorkflow).length);
    expect(effects.length, 'commands that ran').toBeGreaterThan(chatCount / 2);
    expect(
      machines.map(({ isRunning }) => isRunning),
      fleet.log,
    ).toEqual([true, true, true]);
    expect(takeoversMs, 'faults that interrupted a model call').toHaveLength(isFullRun ? 6 : 2);
    if (!isFullRun) return;
    console.info(`Sessions were taken over after ${takeoversMs.join(', ')} ms.`);
    expect(Math.max(...takeoversMs)).toBeLessThan(15_000);
  });
});
