import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readArguments } from '../../src/cli/arguments.ts';
import { commands, helpFor } from '../../src/cli/commands.ts';
import { errand } from './kit.ts';

const read = (line: string) => readArguments(line.split(' ').filter(Boolean));

test.each([
  ['start --config a.yaml', 'start', { config: 'a.yaml' }],
  ['--config=a.yaml Start', 'start', { config: 'a.yaml' }],
  ['worker -c a.yaml --queue a --queue b', 'worker', { config: 'a.yaml', queue: ['a', 'b'] }],
  ['cancel --turn c_1', 'cancel', { turn: true, operand: 'c_1' }],
  ['backup -- -odd.tar.gz', 'backup', { operand: '-odd.tar.gz' }],
])('errand %s', (line, name, given) => {
  expect(read(line)).toMatchObject({ kind: 'run', command: { name }, given });
});

test.each([
  ['strat', 'Did you mean "errand start"?'],
  ['fly', '"errand --help" lists them'],
  ['help bakup', 'Did you mean "errand backup"?'],
  ['--verison', 'Did you mean --version?'],
  ['start --confg a.yaml', 'Did you mean --config?'],
  ['start --queue a', '"errand start" has no option --queue'],
  ['start --constructor', 'has no option --constructor'],
  ['start --config', '--config needs a value'],
  ['restore b --config --replace', '--config needs a value'],
  ['restore b --replace=no', '--replace takes no value'],
  ['start my.yaml', 'use --config my.yaml'],
  ['backup', 'FILE is missing'],
  ['backup my backup.tar.gz', 'Put quotes round'],
])('errand %s is refused with the cure', (line, cure) => {
  expect(() => read(line)).toThrow(cure);
});

test('each command has help that fits a terminal, however it is asked for', () => {
  for (const command of commands) {
    for (const line of [`${command.name} --help`, `${command.name} -h`, `help ${command.name}`])
      expect(read(line)).toEqual({ kind: 'help', command });
    const help = helpFor(command);
    for (const option of Object.keys(command.options ?? {})) expect(help).toContain(`--${option}`);
    const lines = [help, helpFor()].flatMap((text) => text.split('\n').slice(0, -1));
    expect(lines.filter((line) => line.length > 80)).toEqual([]);
  }
});

test('the exit code tells a slip from a failure, and neither shows a stack', async () => {
  const { version } = JSON.parse(readFileSync('package.json', 'utf8'));
  expect(await errand('--version')).toEqual({ code: 0, out: `${version}\n`, err: '' });
  expect(await errand()).toMatchObject({ code: 0, out: expect.stringContaining('restore FILE') });
  expect(await errand('strat')).toMatchObject({ code: 2, out: '' });
  const missing = await errand('start', '--config', 'nowhere.yaml');
  expect(missing).toMatchObject({ code: 1, err: expect.stringMatching(/^There is no config at .*\n$/) });
});

test('neither the help nor the manual shows a command that could fetch the unrelated package "errand"', () => {
  const pages = ['README.md', 'README.zh.md', ...readdirSync('docs').map((name) => `docs/${name}`)];
  const texts = pages.filter((page) => page.endsWith('.md')).map((page) => readFileSync(page, 'utf8'));
  const fetching = /\b(npx|npm (exec|i|install))( (?!--no-install)-\S+)* errand(?![\w-]).*/g;
  expect([helpFor(), ...texts].join('\n').match(fetching)).toBeNull();
});
