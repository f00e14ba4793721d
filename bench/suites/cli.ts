// A backup's and a restore's time must grow with the data and no faster, and their memory hardly at all.
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import Sqlite from 'better-sqlite3';
import { call, puppet } from '../../test/kit/puppet.ts';
import { amount, type Figure, medianTime, ratio, timed } from '../figures.ts';
import { owner, type Rig, withRig } from '../rig.ts';

const command = join(import.meta.dirname, '../../dist/cli/main.js');
const tellPeak = 'data:text/javascript,process.on("exit",()=>console.error(process.resourceUsage().maxRSS))';

async function errand(...args: string[]): Promise<{ ms: number; mebibytes: number; out: string }> {
  const start = performance.now();
  const { stdout, stderr } = await promisify(execFile)(process.execPath, ['--import', tellPeak, command, ...args]);
  return { ms: performance.now() - start, mebibytes: Number(/\d+$/.exec(stderr.trim())) / 1024, out: stdout };
}

/** Each chat has 200 journal rows of 1 KB and ten files of 10 KB. Half of each is noise, which does not compress. */
function fill({ dataDir }: Rig, chats: number): void {
  const db = new Sqlite(join(dataDir, 'errand.db'));
  const addChat = db.prepare(`
    INSERT INTO sessions (id, kind, name, root_id, depth, address, queue, created_at, updated_at)
    SELECT @id, kind, name, @id, depth, address, queue, created_at, updated_at FROM sessions WHERE depth = 0 LIMIT 1`);
  const addRow = db.prepare('INSERT INTO journal (session_id, epoch, at, events) VALUES (?, ?, 0, ?)');
  const text = (bytes: number) =>
    randomBytes(bytes / 4)
      .toString('hex')
      .padEnd(bytes, 'a word ');
  db.transaction(() => {
    for (let chat = 0; chat < chats; chat++) {
      const id = `chat_${chat}`;
      addChat.run({ id });
      for (let epoch = 1; epoch <= 200; epoch++)
        addRow.run(id, epoch, JSON.stringify([{ type: 'note', text: text(1000) }]));
      const workspace = join(dataDir, 'workspaces', id);
      mkdirSync(workspace, { recursive: true });
      for (let file = 0; file < 10; file++) writeFileSync(join(workspace, `${file}.txt`), text(10_000));
    }
  })();
  db.close();
}

const options = {
  model: puppet,
  config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } },
  settings: { 'subtask.progressLabels': false },
};

function measure(chats: number) {
  return withRig(options, async (rig) => {
    const run = (...args: string[]) => errand(...args, '--config', rig.configFile);
    rig.start();
    const waiting = call('create_subtask', { task: call('ask_user', { question: 'Which?' }) });
    await rig.turn(owner, waiting, { until: /Which\?/ });
    await rig.stop();
    fill(rig, chats);
    const start = await timed(() => {
      rig.start();
      // Plain words would answer the question.
      return rig.turn(owner, '/whoami');
    });
    const tasks = await medianTime(5, async () => {
      const { out } = await run('tasks');
      if (!out.includes('waits for an answer')) throw new Error(`The subtask is not listed:\n${out}`);
    });
    const doctor = await run('doctor');
    const file = join(rig.dir, 'backup.tar.gz');
    const backup = await run('backup', file);
    await rig.stop();
    return { start, tasks, doctor, backup, restore: await run('restore', file, '--replace') };
  });
}

export async function run(): Promise<Figure[]> {
  const [usual, large] = [await measure(100), await measure(1000)];
  const sizes = '1,000 chats (300 MB) beside 100';
  return [
    ...(['backup', 'restore'] as const).flatMap((verb) => [
      ratio(`errand ${verb}, ${sizes}`, large[verb].ms, usual[verb].ms, 'ms', { atMost: 12 }),
      ratio(`errand ${verb}, its peak memory`, large[verb].mebibytes, usual[verb].mebibytes, 'MiB', { atMost: 1.5 }),
    ]),
    ratio(`errand tasks, ${sizes}`, large.tasks, usual.tasks, 'ms', { atMost: 2 }),
    ratio(`errand start, to its first answer, ${sizes}`, large.start, usual.start, 'ms', { atMost: 2 }),
    ratio(`errand doctor, which reads the whole database, ${sizes}`, large.doctor.ms, usual.doctor.ms, 'ms', {
      atMost: 12,
    }),
    amount('errand --help', await medianTime(9, () => errand('--help')), 'ms'),
  ];
}
