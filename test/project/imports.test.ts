import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const source = join(import.meta.dirname, '../../src');
const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) => /\.(tsx?|js)$/.test(file));
const textOf = (file) => readFileSync(join(source, file), 'utf8');

/** Each folder in `features` is a part of its own. */
const partOf = (file) => /^(features\/)?[^/]+/.exec(file)[0];

/** Imports of types count like any other. */
const imports = files.flatMap((from) =>
  [...textOf(from).matchAll(/(?:\bfrom |\bimport[ (])'(\.[^']+)'/g)].map(([, path]) => [
    from,
    join(dirname(from), path),
  ]),
);

/** A part may import from its own layer and from those before it. */
const layers = [
  /^util$/,
  /^(chat\.ts|store)$/,
  /^model$/,
  /^config$/,
  /^session$/,
  /^adapters$/,
  /^feature\.ts$/,
  /^authority$/,
  /^core\.ts$/,
  /^gateway$/,
  /^(features\/\w+|subtask|schedule|deployment)$/,
  /^setup$/,
  /^console$/,
  /^(app|index)\.ts$/,
  /^cli$/,
];
const layerOf = (file) => layers.findIndex((layer) => layer.test(partOf(file)));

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

test('every file belongs to a layer, and imports none from a later one', () => {
  expect(imports.length).toBeGreaterThan(files.length);
  expect(files.filter((file) => layerOf(file) < 0)).toEqual([]);
  expect(imports.filter(([from, to]) => layerOf(from) < layerOf(to)).map((edge) => edge.join(' → '))).toEqual([]);
});

test('no part imports its way back to itself', () => {
  expect(cyclesIn(imports.map((edge) => edge.map(partOf)).filter(([from, to]) => from !== to))).toEqual([]);
});

test('no file imports its way back to itself', () => {
  expect(
    cyclesIn([
      ['a', 'b'],
      ['b', 'a'],
    ]),
  ).toEqual(['a → b → a']);
  expect(cyclesIn(imports)).toEqual([]);
});

test('the kernel and the store name no feature and no platform', () => {
  const names = /subtask|workflow|cron|shell|mcp|skill|console|terminal|telegram|discord|koishi|onebot|demo\//i;
  const codeOf = (file) => textOf(file).replace(/\/\*.*?\*\/|\/\/[^\n]*/gs, '');
  const kernel = files.filter((file) => ['session', 'store'].includes(partOf(file)));
  expect(kernel.length).toBeGreaterThan(15);
  expect(kernel.filter((file) => names.test(codeOf(file)))).toEqual([]);
});

test('only the kernel has SQL for the inbox', () => {
  const users = files.filter((file) => /\b(FROM|INTO|UPDATE|JOIN) inbox\b/.test(textOf(file)));
  expect([...new Set(users.map(partOf))]).toEqual(['session']);
});

test('every package that the source imports is declared, so that a fresh install has it', () => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(source, '../package.json'), 'utf8'));
  const undeclared = files.flatMap((file) => {
    // The build bundles the web page with its packages.
    const declared = { ...dependencies, ...(file.startsWith('console/web/') && devDependencies) };
    const names = [...textOf(file).matchAll(/(?:\bfrom |\bimport[ (])'(?!node:)((?:@[\w.-]+\/)?\w[\w.-]*)['/]/g)];
    return names.flatMap(([, name]) => (name in declared ? [] : `${file}: ${name}`));
  });
  expect(undeclared).toEqual([]);
});
