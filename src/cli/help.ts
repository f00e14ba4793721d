import { defaultConfigPath, errand } from '../config/location.ts';
import { type Command, commands, commonOptions, type Option } from './commands.ts';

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
    `New here? Run "${errand} setup", then "${errand} start".\n"${errand} COMMAND --help" tells more about one command.`,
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
