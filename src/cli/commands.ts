// Each command once: its help, what it takes, and the module that runs it, which loads only if it is the one.

export interface Option {
  /** The name of its value. Without one it is a switch. */
  value?: string;
  repeats?: boolean;
  help: string;
}

export interface Given {
  /** Empty for a command that takes none. */
  operand: string;
  config?: string;
  queue?: string[];
  turn?: boolean;
  json?: boolean;
  replace?: boolean;
}

export interface Command {
  name: string;
  operand?: string;
  summary: string;
  details: string;
  options?: Record<string, Option>;
  run(given: Given): Promise<void>;
}

export const commonOptions: Record<string, Option> = {
  config: { value: 'FILE', help: 'Use this config file' },
  help: { help: 'Show this help' },
};

export const commands: readonly Command[] = [
  {
    name: 'start',
    summary: 'Run the bot, and on a terminal chat with it',
    details:
      'It needs no config to try. Without a terminal it runs as a service.\n' +
      'SIGTERM or Ctrl-C stops it, and the next start continues the work.',
    run: async (given) => (await import('./start.ts')).start(given),
  },
  {
    name: 'setup',
    summary: 'Connect a model and chat platforms, step by step',
    details:
      'Each answer is tried before it is saved. Keys and tokens go to .env beside the\n' +
      'config. Run it again to change an answer: the rest of the config stays.',
    run: async (given) => (await import('./setup/setup.ts')).setup(given),
  },
  {
    name: 'doctor',
    summary: 'Check the config and all that it names, and give each cure',
    details:
      'It is safe beside a running bot, and sends each configured model one short\n' +
      'request. The exit code is 1 if a check failed. Warnings leave it at 0.',
    run: async (given) => (await import('./doctor.ts')).doctor(given),
  },
  {
    name: 'tasks',
    summary: 'List the turns, subtasks, jobs and workflows that are running',
    details: 'It asks the running bot, through its console.',
    options: { json: { help: 'Print JSON' } },
    run: async (given) => (await import('./tasks.ts')).tasks(given),
  },
  {
    name: 'cancel',
    operand: 'ID',
    summary: 'Stop a subtask, job, workflow or chat, with all under it',
    details: '"errand tasks" shows the ids.',
    options: { turn: { help: "End only that chat's or subtask's current turn" } },
    run: async (given) => (await import('./tasks.ts')).cancel(given),
  },
  {
    name: 'backup',
    operand: 'FILE',
    summary: 'Save the database, workspaces and outputs to one file',
    details: 'It works while the bot runs. The file is a .tar.gz, and holds neither the\nconfig nor .env.',
    options: { replace: { help: 'Write over FILE, once the new backup is complete' } },
    run: async (given) => (await import('./backup.ts')).backup(given),
  },
  {
    name: 'restore',
    operand: 'FILE',
    summary: 'Load a backup into SQLite or PostgreSQL',
    details:
      'It loads into the database and dataDir that the config names, wherever the\n' +
      'backup came from. Stop the bot first. A damaged backup changes nothing.',
    options: { replace: { help: 'Set existing data aside to make room. Nothing is deleted' } },
    run: async (given) => (await import('./backup.ts')).restore(given),
  },
  {
    name: 'worker',
    summary: 'Share the work of a bot that runs on PostgreSQL',
    details: 'A worker opens no platform connection and no console.',
    options: {
      queue: { value: 'NAME', repeats: true, help: 'Serve this queue, not the default one. May be repeated' },
    },
    run: async (given) => (await import('./worker.ts')).worker(given),
  },
];
