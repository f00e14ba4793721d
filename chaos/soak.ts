// `npm run soak -- [--minutes 20] [--chats 1000] [--pace 40]`. The pace is in turns a second. It reads Linux's /proc.
import { readdirSync, readFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { median, rounded } from '../bench/figures.ts';
import { minuteMs } from '../src/util/time.ts';
import { Fleet, owner } from '../test/cluster/fleet.ts';
import { type Answer, type SeenRequest, textOf } from '../test/standins/model.ts';
import { Dice } from './dice.ts';
import { readOptions } from './options.ts';
import { groupAt } from './workload.ts';

const { minutes, chats, pace } = readOptions({ minutes: 20, chats: 1000, pace: 40 });
const intervals = 20;
const peopleAtOnce = 8;
const patienceMs = minuteMs;
const paragraph = 'The quarterly figures are attached, with a note on each line that changed. '.repeat(6);

/** What a tool-heavy turn calls, one reply after another. */
const toolSteps = [
  { name: 'write_file', input: { path: 'notes.txt', content: paragraph } },
  { name: 'read_file', input: { path: 'notes.txt' } },
  { name: 'search_files', input: { pattern: 'quarterly' } },
  { name: 'recall', input: { query: 'quarterly' } },
  { name: 'bash', input: { command: 'wc notes.txt' } },
  { name: 'create_subtask', input: { task: 'Check the figures.' } },
  { name: 'wait_subtasks', input: {} },
];

/** Each call's id says which step it was, since compaction may take the turn's beginning away. */
function answer({ tools, messages, fresh }: SeenRequest): Answer {
  if (tools.length === 0 || tools.includes('report_to_parent')) return paragraph;
  const lastCall = messages.findLast(({ role }) => role === 'assistant')?.tool_calls?.[0]?.id;
  const step = lastCall ? Number(lastCall.split('_')[1]) + 1 : fresh.includes('Use the tools.') ? 0 : toolSteps.length;
  const call = toolSteps[step];
  if (call) return { calls: [{ ...call, id: `step_${step}_${++calls}` }] };
  if (lastCall && !messages.slice(-3).some((message) => textOf(message).includes('"completed"'))) unfinished++;
  return `Done. ${paragraph}`;
}

const fleet = await Fleet.open({
  model: answer,
  config: { authority: { restrictedPolicy: { allow: ['tool:*'] } } },
  // With a small window and short-lived subtasks, a chat reaches its lasting size within the warm-up.
  settings: { contextTokens: 6000, 'subtask.idleDeleteHours': 0.002, 'limits.tokensPerDay': 0 },
});
const machine = await fleet.run('start');
const waiting = new Map<string, () => void>();
const dice = new Dice(1, 'soak');
const endsAt = performance.now() + minutes * minuteMs;
let times = { plain: [] as number[], heavy: [] as number[] };
let turns = 0;
let calls = 0;
let unfinished = 0;

async function turn(): Promise<void> {
  const room = groupAt(turns++ % chats);
  const kind = dice.below(20) === 0 ? 'heavy' : 'plain';
  const startedAt = performance.now();
  await new Promise<void>((resolve) => {
    const timer = setTimeout(() => resolve(void unfinished++), patienceMs);
    waiting.set(room.id, () => resolve(clearTimeout(timer)));
    fleet.platform.say(owner, room, `@bot ${kind === 'heavy' ? 'Use the tools.' : ''} ${paragraph}`);
  });
  times[kind].push(performance.now() - startedAt);
}

/** Each keeps a timetable of her own. Equal pauses would drift into step, and the turns would then time each other. */
async function keepTalking(person: number): Promise<void> {
  const periodMs = (1000 * peopleAtOnce) / pace;
  const offsetMs = (1000 * person) / pace;
  while (performance.now() < endsAt) {
    await turn();
    await sleep(periodMs - ((performance.now() + periodMs - offsetMs) % periodMs));
  }
}

/** How much each figure of the last quarter may exceed that of the second. The first is the warm-up. */
const allowedGrowth = {
  'Memory, MiB': 1.15,
  'File handles': 1.25,
  'Plain turn, ms': 1.5,
  'Tool-heavy turn, ms': 1.5,
  'CPU a turn, ms': 1.5,
};

/** Its main thread's, which the scheduler counts in nanoseconds. */
const cpuMs = (): number => Number.parseInt(readFileSync(`/proc/${machine.pid}/schedstat`, 'utf8'), 10) / 1e6;

/** In the order of `allowedGrowth`. */
async function measureInterval(): Promise<number[]> {
  const memory: number[] = [];
  const handles: number[] = [];
  const cpuBefore = cpuMs();
  for (let sample = 0; sample < 10; sample++) {
    await sleep((minutes * minuteMs) / intervals / 10);
    memory.push(Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${machine.pid}/status`, 'utf8'))?.[1]) / 1024);
    handles.push(readdirSync(`/proc/${machine.pid}/fd`).length);
  }
  const { plain, heavy } = times;
  times = { plain: [], heavy: [] };
  return [...[memory, handles, plain, heavy].map(median), (cpuMs() - cpuBefore) / (plain.length + heavy.length)];
}

const rows: number[][] = [];
try {
  fleet.platform.onChange((room, { text }) => text.startsWith('Done.') && waiting.get(room.id)?.());
  const talking = Array.from({ length: peopleAtOnce }, (_, index) => keepTalking(index));
  console.log(
    `| Minute | Turns so far | ${Object.keys(allowedGrowth).join(' | ')} | Machine load |\n${'|---'.repeat(8)}|`,
  );
  while (rows.length < intervals) {
    const row = await measureInterval();
    console.log(
      `| ${(minutes * rows.push(row)) / intervals} | ${turns} | ${[...row, loadavg()[0] ?? 0].map(rounded).join(' | ')} |`,
    );
  }
  await Promise.all(talking);
} finally {
  await fleet.close();
}

const failures = [...(machine.log.match(/^.* (WARN|ERROR) .*/gm) ?? []).slice(0, 10), ...machine.model.violations];
if (unfinished > 0) failures.push(`${unfinished} turns were not answered, or did not finish their work.`);
console.log();
for (const [column, [name, allowed]] of Object.entries(allowedGrowth).entries()) {
  const quarter = (nth: number) =>
    median(rows.slice(((nth - 1) * intervals) / 4, (nth * intervals) / 4).map((row) => row[column] as number));
  const growth = quarter(4) / quarter(2);
  console.log(
    `${name}: ${rounded(quarter(2))}, then ${rounded(quarter(4))} (${growth.toFixed(2)} ×, at most ${allowed})`,
  );
  if (!(growth <= allowed)) failures.push(`"${name}" is not flat.`);
}
if (failures.length > 0) console.error(`\nFailed.\n${failures.join('\n')}`);
process.exit(failures.length > 0 ? 1 : 0);
