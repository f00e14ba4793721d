// `npm run bench` runs every suite, and `npm run bench -- core subtasks` only those.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { basename, join } from 'node:path';
import type { Figure } from './figures.ts';

const files = readdirSync(join(import.meta.dirname, 'suites')).map((file) => basename(file, '.ts'));
const suites = ['core', ...files.filter((name) => name !== 'core')];
const asked = process.argv.slice(2);
const unknown = asked.filter((name) => !suites.includes(name));
if (unknown.length > 0) {
  console.error(`There is no suite ${unknown.join(', ')}. The suites: ${suites.join(', ')}.`);
  process.exit(1);
}

console.log(`Node ${process.versions.node} on ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : suites) {
  console.log(`\n### ${name}\n\n| Figure | Measured | Goal |\n|---|---|---|`);
  const figures: Figure[] = await (await import(`./suites/${name}.ts`)).run();
  for (const { name, value, goal = '', met } of figures) {
    console.log(`| ${name} | ${value} | ${goal}${met === false ? ', **not met**' : ''} |`);
  }
}
