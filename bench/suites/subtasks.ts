// Delegating must be cheap, waiting must be free, and a fork must not copy its parent's history.
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { sqliteFile } from '../../src/store/sqlite.ts';
import { call, freshInputs, puppet } from '../../test/kit/puppet.ts';
import type { Answer, SeenRequest } from '../../test/standins/model.ts';
import type { Room } from '../../test/standins/platform.ts';
import { amount, type Figure, median, ratio, timed } from '../figures.ts';
import { owner, type Rig, withRig } from '../rig.ts';

const fanOut = 20;
const parked = 10_000;
const longChat = 5000;
const idleMs = 5000;

/** Delegates when asked to, and combines the results in one line. */
function model(request: SeenRequest): Answer {
  const inputs = freshInputs(request);
  const task = /Delegate: (.*)<\/message>/.exec(inputs.at(-1) ?? '')?.[1];
  if (task) return { calls: Array(fanOut).fill({ name: 'create_subtask', arguments: JSON.stringify({ task }) }) };
  const results = inputs.filter((text) => text.startsWith('<notice type="subtask" ')).length;
  if (results > 0) return `Combined ${results} results`;
  return request.results.length > 0 ? 'Started' : puppet(request);
}

const options = { model, config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } } };
const groupNumber = (index: number): Room => ({ type: 'group', id: `-${100_000 + index}`, title: `Group ${index}` });

const plainTurn = (rig: Rig, room: Room) => rig.turn(owner, '@bot Hello', { room, until: /^You said/ });
const delegate = (rig: Rig, room: Room) =>
  rig.turn(owner, '@bot Delegate: Read a page', { room, until: new RegExp(`Combined ${fanOut} `) });

function stored(rig: Rig, query: string): number {
  const database = new Sqlite(sqliteFile(rig.dataDir), { readonly: true });
  try {
    return database.prepare(query).pluck().get() as number;
  } finally {
    database.close();
  }
}

async function delegating(rig: Rig): Promise<Figure[]> {
  rig.start();
  const [turns, requests] = [[] as number[], [] as number[]];
  for (let round = 0; round < 80; round++) {
    const room = groupNumber(round);
    for (let turn = 0; turn < 10; turn++) turns.push(await timed(() => plainTurn(rig, room)));
    requests.push(await timed(() => delegate(rig, room)));
  }
  const warm = (times: number[]) => median(times.slice(times.length / 2));
  const name = `${fanOut} subtasks to their combined answer, beside a plain turn`;
  return [ratio(name, warm(requests), warm(turns), 'ms', { atMost: 25 })];
}

async function idle(rig: Rig): Promise<{ resident: number; held: number; cpuMs: number }> {
  // Long enough for the last status messages and transcripts, and for V8 to notice that it is idle.
  await sleep(60_000);
  const before = await rig.usage();
  await sleep(idleMs);
  const after = await rig.usage();
  return { resident: after.mebibytes, held: await rig.held(), cpuMs: after.cpuMs - before.cpuMs };
}

/** Each subtask waits for the answer to a question. */
async function park(rig: Rig): Promise<void> {
  const request = `@bot Delegate: ${call('ask_user', { question: 'Which one?' })}`;
  for (let index = 0; index < parked / fanOut; index++) {
    const room = groupNumber(index);
    await rig.turn(owner, request, { room, until: /Which one/ });
  }
  while (stored(rig, 'SELECT COUNT(*) FROM cards') < parked) await sleep(100);
}

async function restart(rig: Rig): Promise<number> {
  await rig.stop();
  return timed(() => {
    rig.start();
    return rig.turn(owner, 'Hello', { until: /^You said/ });
  });
}

async function waiting(full: Rig, empty: Rig): Promise<Figure[]> {
  for (const rig of [full, empty]) {
    rig.start('errand', ['--expose-gc']);
    await delegate(rig, groupNumber(parked));
  }
  await park(full);
  const [withThem, without] = await Promise.all([idle(full), idle(empty)]);

  const starts = { full: [] as number[], empty: [] as number[] };
  for (let round = 0; round < 11; round++) {
    starts.full.push(await restart(full));
    starts.empty.push(await restart(empty));
  }
  const afterRestart = (await full.usage()).mebibytes - (await empty.usage()).mebibytes;
  return [
    amount('Memory held for 10,000 parked subtasks, garbage collected', withThem.held - without.held, 'MiB', {
      atMost: 20,
    }),
    amount('Resident memory added, a minute after creating them', withThem.resident - without.resident, 'MiB', {
      atMost: 20,
    }),
    amount('Resident memory added by them after a restart', afterRestart, 'MiB', { atMost: 20 }),
    amount('Idle CPU added by them', ((withThem.cpuMs - without.cpuMs) / idleMs) * 100, '%', { atMost: 0.1 }),
    ratio('A restart with them, to the first reply', median(starts.full), median(starts.empty), 'ms', { atMost: 1.2 }),
  ];
}

async function forking(rig: Rig): Promise<Figure[]> {
  let seenByFork = 0;
  rig.model.respond((request) => {
    const inputs = freshInputs(request);
    if (inputs.some((text) => text.startsWith('<notice type="fork"'))) {
      seenByFork = request.raw.match(/Remark \d+/g)?.length ?? 0;
      return 'Done';
    }
    return /Remark \d+/.test(inputs.at(-1) ?? '')
      ? `Read ${/(\d+)<\/message>$/.exec(inputs.at(-1) ?? '')?.[1]}`
      : model(request);
  });
  rig.start();
  for (let index = 1; index < longChat; index++)
    rig.platform.say(owner, { type: 'dm', id: owner.id }, `Remark ${index}`);
  await rig.turn(owner, `Remark ${longChat}`, { until: new RegExp(`^Read ${longChat}`) });
  await rig.turn(owner, call('create_subtask', { task: 'Sum it up', agent: 'fork' }), { until: /^Combined 1 / });
  if (seenByFork !== longChat) throw new Error(`The fork saw ${seenByFork} messages of ${longChat}.`);

  const ofFork = "FROM journal WHERE session_id LIKE 'sub%'";
  return [
    amount(
      'Entries with history copied by a fork of a 5,000-message chat',
      stored(rig, `SELECT COUNT(*) ${ofFork} AND events LIKE '%Remark%'`),
      'entries',
      { atMost: 0 },
    ),
    amount("That fork's journal", stored(rig, `SELECT SUM(LENGTH(events)) ${ofFork}`), 'bytes'),
  ];
}

export async function run(): Promise<Figure[]> {
  return [
    ...(await withRig(options, delegating)),
    ...(await withRig(options, (full) => withRig(options, (empty) => waiting(full, empty)))),
    ...(await withRig({ ...options, settings: { contextTokens: 10_000_000 } }, forking)),
  ];
}
