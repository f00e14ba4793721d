// File tools, commands and attachments as whole turns, at a usual size and at ten times that.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { call, freshInputs, puppet } from '../../test/kit/puppet.ts';
import type { SayOptions } from '../../test/standins/platform.ts';
import { type Figure, median, ratio, timed } from '../figures.ts';
import { dmOf, owner, type Rig, withRig } from '../rig.ts';

const line = 'const total = seats.map((seat) => seat.price).sum(); // a line of code\n';
const textOf = (bytes: number): string => line.repeat(Math.round(bytes / line.length));

interface Task {
  name: string;
  size: number;
  /** Prepares the folder `dir` of the workspace, and gives the message that asks for the work. */
  ask(size: number, dir: string, write: (path: string, text: string) => void): SayOptions & { text: string };
  /** What the model must have been given. */
  expected: RegExp;
}

function oneFile(tool: string, input: object): Task['ask'] {
  return (size, dir, write) => {
    write('big.js', `${textOf(size)}needle\n`);
    return { text: call(tool, { path: `${dir}/big.js`, ...input }) };
  };
}

function manyFiles(tool: string, input: object): Task['ask'] {
  return (size, dir, write) => {
    for (let index = 0; index < size; index++) write(`part${index % (size / 10)}/${index}.js`, textOf(8000));
    write('z/last.ts', 'needle\n');
    return { text: call(tool, { path: dir, ...input }) };
  };
}

const tasks: Task[] = [
  { name: 'read_file, 2 MB beside 200 KB', size: 200_000, ask: oneFile('read_file', {}), expected: /1\tconst/ },
  {
    name: 'edit_file, 2 MB beside 200 KB',
    size: 200_000,
    ask: oneFile('edit_file', { old_text: 'needle', new_text: 'needle.' }),
    expected: /big\.js/,
  },
  {
    name: 'list_files with a glob, 5,000 files beside 500',
    size: 500,
    ask: manyFiles('list_files', { glob: '*.ts' }),
    expected: /last\.ts/,
  },
  {
    name: 'search_files, 5,000 files beside 500',
    size: 500,
    ask: manyFiles('search_files', { pattern: 'need+le' }),
    expected: /last\.ts:1:needle/,
  },
  {
    name: 'bash, 10 MB of output beside 1 MB',
    size: 1_000_000,
    ask: (size) => ({ text: call('bash', { command: `yes a line of output | head -c ${size}` }) }),
    expected: /Exit code 0/,
  },
  {
    name: 'A text attachment, 2 MB beside 200 KB',
    size: 200_000,
    ask: (size) => ({
      text: 'What is this?',
      files: [{ kind: 'document', name: 'big.js', mediaType: 'text/plain', content: Buffer.from(textOf(size)) }],
    }),
    expected: /<attachment[^>]*>\s*const total/,
  },
];

let given = '';

const model: typeof puppet = (request) => {
  given = [...freshInputs(request), ...request.results.map(({ text }) => text)].join('\n');
  const answer = puppet(request);
  return typeof answer === 'string' ? 'Done.' : answer;
};

async function medianMs(rig: Rig, { name, ask, expected }: Task, size: number, dir: string): Promise<number> {
  const { text, ...options } = ask(size, dir, (path, content) => {
    const file = join(rig.dataDir, 'workspaces', 'desk', dir, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content);
  });
  const taken: number[] = [];
  while (taken.length < 7) {
    const reply = rig.next(dmOf(owner), /^Done/);
    rig.platform.say(owner, dmOf(owner), text, options);
    taken.push(await timed(() => reply));
    if (!expected.test(given)) throw new Error(`${name} gave: ${given.slice(0, 500)}`);
    // Each turn begins with the same history.
    await rig.turn(owner, '/undo');
  }
  return median(taken);
}

export function run(): Promise<Figure[]> {
  return withRig({ model, config: { authority: { restrictedPolicy: { allow: ['tool:*'] } } } }, async (rig) => {
    rig.start();
    await rig.turn(owner, `/session.set workspace ${join(rig.dataDir, 'workspaces', 'desk')}`);
    const figures: Figure[] = [];
    for (const [index, task] of tasks.entries()) {
      const usual = await medianMs(rig, task, task.size, `usual${index}`);
      const large = await medianMs(rig, task, task.size * 10, `large${index}`);
      figures.push(ratio(task.name, large, usual, 'ms', { atMost: 12 }));
    }
    return figures;
  });
}
