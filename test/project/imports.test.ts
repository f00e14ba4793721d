import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const source = join(import.meta.dirname, '../../src');
const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) => /\.(tsx?|js)$/.test(file));
const textOf = (file) => readFileSync(join(source, file), 'utf8');
const folderOf = (file) => file.split('/')[0];

const imports = files.flatMap((from) =>
  [...textOf(from).matchAll(/(?:^(?:import|export) (type )?[^;]*?from |\bimport\()'(\.[^']+)'/gms)].map(
    ([, typeOnly, path]) => ({ from, to: join(dirname(from), path), typeOnly }),
  ),
);
const codeImports = imports.filter(({ typeOnly }) => !typeOnly);

/** Each file there belongs to the part that speaks it, and may quote that part's limits. */
const wording = ['texts', 'prompts'];
const foundations = ['base', 'store', 'settings', 'model', ...wording];

test('the session core imports no feature and no platform', () => {
  const reached = imports.filter(({ from }) => folderOf(from) === 'session').map(({ to }) => folderOf(to));
  expect(new Set(reached)).toEqual(new Set(['session', ...foundations]));
});

test('the session core and the store name no feature and no platform', () => {
  const names = /subtask|workflow|cron|shell|mcp|skill|console|terminal|telegram|discord|koishi|onebot|demo\//i;
  const codeOf = (file) => textOf(file).replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, '');
  const core = files.filter((file) => ['session', 'store', 'outbox'].includes(folderOf(file)));
  expect(core.length).toBeGreaterThan(20);
  expect(core.filter((file) => names.test(codeOf(file)))).toEqual([]);
});

function cyclesIn(edges: string[][]): string[] {
  const done = new Set<string>();
  const visit = (node: string, path: string[]): string[] => {
    if (path.includes(node)) return [[...path.slice(path.indexOf(node)), node].join(' → ')];
    if (done.has(node)) return [];
    done.add(node);
    return edges.filter(([from]) => from === node).flatMap(([, to]) => visit(to, [...path, node]));
  };
  return [...new Set(edges.flatMap(([from]) => visit(from, [])))];
}

test('no file imports its way back to itself', () => {
  expect(
    cyclesIn([
      ['a', 'b'],
      ['b', 'a'],
    ]),
  ).toEqual(['a → b → a']);
  expect(cyclesIn(codeImports.map(({ from, to }) => [from, to]))).toEqual([]);
});

test('no folder imports its way back to itself', () => {
  const edges = codeImports.map(({ from, to }) => [folderOf(from), folderOf(to)]);
  expect(cyclesIn(edges.filter(([from, to]) => from !== to && !wording.includes(from)))).toEqual([]);
});
