// Declares each command once, and builds the help from that. The module that runs a command loads only when it is used.
import { defaultConfigPath, errand } from '../config/location.ts';

export interface Option {
  /** The name of its value. Without one it is a switch. */
  value?: string;
  repeats?: boolean;
  help: string;
}

export interface Arguments {
  /** Empty for a command that takes none. */
  operand: string;
  config?: string;
  queue?: string[];
  turn?: boolean;
  json?: boolean;
  replace?: boolean;
  yes?: boolean;
}

export interface Command {
  name: string;
  operand?: string;
  summary: string;
  details: string;
  options?: Record<string, Option>;
  run(args: Arguments): Promise<void>;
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
    run: async (args) => (await import('./start.ts')).start(args),
  },
  {
    name: 'setup',
    summary: 'Connect a model and chat platforms, step by step',
    details:
      'Each answer is tried before it is saved. Keys and tokens go to .env beside the\n' +
      'config. Run it again to change an answer: the rest of the config stays.',
    run: async (args) => (await import('./setup/setup.ts')).setup(args),
  },
  {
    name: 'doctor',
    summary: 'Check the config and what it names, and give each cure',
    details:
      'It is safe beside a running bot, and sends each configured model one short\n' +
      'request. The exit code is 1 if a check failed. Warnings leave it at 0.',
    run: async (args) => (await import('./doctor/doctor.ts')).doctor(args),
  },
  {
    name: 'tasks',
    summary: 'List the running turns, subtasks, jobs and workflows',
    details: 'It asks the running bot, through its console.',
    options: { json: { help: 'Print JSON' } },
    run: async (args) => (await import('./tasks.ts')).tasks(args),
  },
  {
    name: 'cancel',
    operand: 'ID',
    summary: 'Stop a subtask, job, workflow or chat, with all under it',
    details: '"errand tasks" shows the ids.',
    options: { turn: { help: "End only that chat's or subtask's current turn" } },
    run: async (args) => (await import('./tasks.ts')).cancel(args),
  },
  {
    name: 'backup',
    operand: 'FILE',
    summary: 'Save the database, workspaces and outputs to one file',
    details: 'It works while the bot runs. The file is a .tar.gz, and holds neither the\nconfig nor .env.',
    options: { replace: { help: 'Write over FILE, once the new backup is complete' } },
    run: async (args) => (await import('./backup/command.ts')).backup(args),
  },
  {
    name: 'restore',
    operand: 'FILE',
    summary: 'Load a backup into SQLite or PostgreSQL',
    details:
      'It loads into the database and dataDir that the config names, wherever the\n' +
      'backup came from. Stop the bot first. A damaged backup changes nothing.',
    options: { replace: { help: 'Set existing data aside to make room. Nothing is deleted' } },
    run: async (args) => (await import('./backup/command.ts')).restore(args),
  },
  {
    name: 'add-skill',
    operand: 'URL',
    summary: 'Install the skills of a git repository, or of a folder',
    details:
      'URL may be a local folder. URL#folder takes only that folder of a repository.\n' +
      'The bot follows a skill as your own instructions, so add only what you trust.',
    options: { replace: { help: 'Replace skills that have the same names' } },
    run: async (args) => (await import('./add-skill.ts')).addSkill(args),
  },
  {
    name: 'import',
    operand: 'openclaw DIR',
    summary: 'Move in from OpenClaw',
    details: 'It shows its plan first, and changes nothing in DIR. Stop the bot before it.',
    options: { yes: { help: 'Carry out the plan without asking' } },
    run: async (args) => (await import('./import/command.ts')).importFrom(args),
  },
  {
    name: 'worker',
    summary: 'Share the work of a bot that runs on PostgreSQL',
    details: 'A worker opens no platform connection and no console.',
    options: {
      queue: { value: 'NAME', repeats: true, help: 'Serve this queue, not the default one. May be repeated' },
    },
    run: async (args) => (await import('./start.ts')).worker(args),
  },
];

function list(rows: readonly (readonly [term: string, meaning: string])[]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`).join('\n');
}

const spell = (...parts: (string | undefined)[]): string => parts.filter(Boolean).join(' ');

function optionList(options: Record<string, Option>): string {
  return list(Object.entries(options).map(([name, { value, help }]) => [spell(`--${name}`, value), help]));
}

function overview(): string[] {
  return [
    'Errand is a chat agent for Telegram, Discord and QQ groups.',
    'Usage: errand COMMAND [OPTIONS]',
    `Commands:\n${list(commands.map(({ name, operand, summary }) => [spell(name, operand), summary]))}`,
    `Options:\n${optionList({ ...commonOptions, version: { help: 'Show the version' } })}`,
    `New here? Run "${errand} setup",\nthen "${errand} start".\n"${errand} COMMAND --help" tells more about one command.`,
  ];
}

function about({ name, operand, summary, details, options }: Command): string[] {
  return [
    `Usage: ${spell('errand', name, operand)} [OPTIONS]`,
    `${summary}.\n${details}`,
    `Options:\n${optionList({ ...options, ...commonOptions })}`,
  ];
}

export function helpFor(command?: Command): string {
  return [...(command ? about(command) : overview()), `The default config is ${defaultConfigPath()}`].join('\n\n');
}
