// Sorts the test files into Vitest projects by what they use, so that a new file needs no entry in a list.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

type ProjectName = 'end-to-end' | 'in-process' | 'isolated';

/** Replacing a module or measuring the heap needs a process that no other file has used. */
const needsIsolation = /\bvi\.(mock|doMock|resetModules)\(|expose.gc|require\.cache/;
/** The built command, PostgreSQL, a browser, a workflow's interpreter or any other program. */
const startsPrograms =
  /\b(node:child_process|execa|buildProcessWorld|builtCommand|ProcessBot|lacksPostgres|lacksChromium|openWorkflows|modelcontextprotocol\/server-)/;

/** A file's text and that of the helpers it imports. The kit and the stand-ins are left out, as they offer everything. */
function sourceOf(file: string, testDir: string, seen = new Set<string>()): string {
  const isHelper = file.startsWith(testDir) && !/^.(kit|standins)\b/.test(file.slice(testDir.length));
  if (seen.size > 0 && (seen.has(file) || !isHelper)) return '';
  seen.add(file);
  // Vitest itself reports an import that leads nowhere, and only for the files that it runs.
  const source = existsSync(file) ? readFileSync(file, 'utf8') : '';
  const imported = [...source.matchAll(/^(?:import|export|\}) .*from '(\.[^']+\.ts)';$/gm)];
  return source + imported.map(([, path = '']) => sourceOf(join(dirname(file), path), testDir, seen)).join('');
}

function projectOf(source: string): ProjectName {
  if (needsIsolation.test(source)) return 'isolated';
  return startsPrograms.test(source) ? 'end-to-end' : 'in-process';
}

/** Each project's files, by their paths within `testDir`. */
export function sortTests(testDir: string): Record<ProjectName, string[]> {
  const projects: Record<ProjectName, string[]> = { 'end-to-end': [], 'in-process': [], isolated: [] };
  for (const path of readdirSync(testDir, { recursive: true, encoding: 'utf8' }).sort()) {
    // The tests against real servers have a config of their own.
    if (/^real\b/.test(path)) continue;
    if (path.endsWith('.test.ts')) projects[projectOf(sourceOf(join(testDir, path), testDir))].push(path);
  }
  return projects;
}
