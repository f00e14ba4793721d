import fc from 'fast-check';
import { expect, test } from 'vitest';
import { covers, narrowestNeed, readNeed, readNeeds } from '../../src/authority/grants/needs.ts';
import { matchesPattern, wordsOfCommand } from '../../src/authority/grants/patterns.ts';

const tools = [
  { name: 'bash', grant: { pattern: 'command' } },
  { name: 'read_file', grant: { pattern: 'path' } },
  { name: 'write_file', grant: { pattern: 'path', implies: 'read_file' } },
  { name: 'edit_file', grant: { name: 'write_file', pattern: 'path', implies: 'read_file' } },
  { name: 'web_search' },
];

test.each([
  ['git log *', 'git log', true],
  ['git log *', '  git  log --oneline -5 ', true],
  ['git log *', `git log --format="%h; %s" --since='1 day ago' HEAD~3..HEAD`, true],
  ['npm test*', 'npm test -- --run', true],
  ['cat docs/*', 'cat docs/a.md', true],
  ['git log *', 'git logs', false],
  ['git log', 'git log -p', false],
  ['git log *', 'PAGER=x git log', false],
  ['cat docs/*', 'cat docs/../.env', false],
  ...[
    ';id',
    '&& id',
    '|| id',
    '| sh',
    '& id',
    '> f',
    '2>&1',
    '< f',
    '$(id)',
    '`id`',
    '"$(id)"',
    '<(id)',
    '\nid',
    '$X',
    '\\\nid',
    '{a,b}',
    '"open',
    '#\nid',
  ].map((rest) => ['git log *', `git log ${rest}`, false]),
])('%s against the command %j: %s', (pattern, value, expected) => {
  expect(matchesPattern({ type: 'command', value }, pattern)).toBe(expected);
});

test('a command that is read as words holds no sign that the shell would act on outside quotes', () => {
  const text = fc.string({ unit: fc.constantFrom(...`ab ;&|<>()$\`'"\\\n#`), maxLength: 12 });
  let accepted = 0;
  fc.assert(
    fc.property(text, (command) => {
      if (!wordsOfCommand(command)) return;
      accepted++;
      expect(command.trim().replace(/'[^']*'|"[^"`$\\]*"/g, '')).toMatch(/^[ab #]*$/);
    }),
    { seed: 15, numRuns: 5000 },
  );
  expect(accepted).toBeGreaterThan(200);
});

test.each([
  ['file', 'src/**', 'src/a/.b', true],
  ['file', 'src', 'src/a.ts', true],
  ['file', 'src/**', 'srcs/a', false],
  ['file', '**', '../attachments/a', false],
  ['file', '*', 'src/a', false],
  ['file', '!src/**', 'other', false],
  ['file', 'app/(shop)/[id]/*.{ts,tsx}', 'app/(shop)/[id]/page.tsx', true],
  ['file', 'src/(a|b)', 'src/a', false],
  ['file', `${'*a'.repeat(30)}b`, 'a'.repeat(200), false],
  ['folder', 'src/**', 'src', true],
  ['folder', '**', '', true],
  ['folder', 'src/**', '', false],
  ['folder', 'src/*', 'src', false],
  ['host', 'example.com', 'www.example.com:8443', true],
  ['host', 'example.com', 'example.com.evil.test', false],
  ['host', 'example.com:81', 'example.com:82', false],
  ['host', '*.example.com', 'a.b.example.com', true],
  ['host', '*.example.com', 'badexample.com', false],
])('the %s pattern %s against %j: %s', (type, pattern, value, expected) => {
  expect(matchesPattern({ type, value }, pattern)).toBe(expected);
});

test('needs are read as models write them', () => {
  const entries = ['Bash(npm test:*)', ' tool:edit_file( ./src/ ) ', 'network(https://API.github.com/x)', 'bash()'];
  expect(readNeeds(entries, tools)).toEqual([
    { tool: 'bash', pattern: 'npm test *' },
    { tool: 'write_file', pattern: 'src/**' },
    { tool: 'read_file', pattern: 'src/**' },
    { tool: 'network', pattern: 'api.github.com' },
    { tool: 'bash' },
  ]);
});

test.each([
  ['bsah(git log *)', 'Did you mean "bash(git log *)"?'],
  ['web_search(cats)', 'Did you mean "web_search"?'],
  ['bash(npm ci && npm test)', 'List each command'],
  ['edit_file(../**)', 'starts from the workspace'],
  ['read_file(/etc/**)', 'starts from the workspace'],
  ['network', 'name one host'],
  ['network(*)', 'name one host'],
  ['network(*.com)', 'name one host'],
])('%s is refused with the cure', (entry, cure) => {
  expect(() => readNeed(entry, tools)).toThrow(cure);
});

test('the narrowest need covers its own call, and a star in a command or folder stays a star', () => {
  const coveredBy = (type, first, second) =>
    covers(narrowestNeed('t', { type, value: first }), 't', { type, value: second });
  expect(coveredBy('command', 'ls * && pwd', 'ls * && pwd')).toBe(true);
  expect(coveredBy('command', 'rm *', 'rm -r src')).toBe(false);
  expect(coveredBy('file', 'app/[id]/a.ts', 'app/[id]/b.ts')).toBe(true);
  expect(coveredBy('file', '*/a.ts', 'src/a.ts')).toBe(false);
});
