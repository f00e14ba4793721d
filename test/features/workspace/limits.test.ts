import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { searchFiles } from '../../../src/features/workspace/find.ts';
import { readInside, writeInside } from '../../../src/features/workspace/paths.ts';
import { maxFileBytes, pageChars, pageOf, readText } from '../../../src/features/workspace/text.ts';
import { scratchFolder } from '../../kit/scratch.ts';

function scratch() {
  const dir = scratchFolder();
  const root = join(dir, 'desk');
  mkdirSync(root);
  return {
    dir,
    root,
    workspace: {
      root,
      hidden: [],
      readOnly: [],
      worktrees: join(dir, 'worktrees'),
      attachments: join(dir, 'attachments'),
    },
  };
}

test('following the pages gives every character once', () => {
  const line = fc.tuple(fc.constantFrom('a', 'é😀'), fc.oneof(fc.nat(50), fc.nat(30_000)));
  fc.assert(
    fc.property(fc.array(line, { minLength: 1, maxLength: 8 }), (shapes) => {
      const lines = shapes.map(([unit, times]) => `${unit.repeat(times)}.`);
      const seen = lines.map(() => '');
      const follow = (offset: number, column: number) => {
        const page = pageOf(lines.join('\r\n'), { offset, column });
        expect(page.length).toBeLessThan(pageChars + 100);
        for (const [, number, part] of page.matchAll(/^(\d+)\t(.*)$/gm)) seen[Number(number) - 1] += part;
        const next = /offset (\d+)(?: and column (\d+))?/.exec(page);
        if (next) follow(Number(next[1]), Number(next[2] ?? 1));
      };
      follow(1, 1);
      expect(seen).toEqual(lines);
    }),
    { seed: 1 },
  );
});

const unlimited = { signal: new AbortController().signal, secrets: [] };

test('a pattern or glob that backtracks for ever is given up, and the next search works', async () => {
  const { root, workspace } = scratch();
  writeFileSync(join(root, 'a'.repeat(200)), `${'a'.repeat(100)}!`);
  for (const query of [{ pattern: '^(a+)+$' }, { pattern: '!', glob: `${'*a'.repeat(20)}*b` }])
    await expect(searchFiles(workspace, query, { ...unlimited, timeoutMs: 300 })).rejects.toThrow('took too long');
  expect(await searchFiles(workspace, { pattern: '!' }, unlimited)).toContain(':1:aaa');
});

test('a search finds just the lines that its pattern matches', async () => {
  const { root, workspace } = scratch();
  const atoms = String.raw`a b ab É . \s \w \W [^a] [ab] \n \r 😀 \1 \c {`.split(' ');
  const repeats = ['', '', '', '?', '*', '+', '{2}', '{1,2}', '{0}', '+?'];
  const { choice } = fc.letrec<{ choice: string; piece: string }>((tie) => ({
    choice: fc
      .array(fc.array(tie('piece'), { maxLength: 3 }), { minLength: 1, maxLength: 2 })
      .map((alternatives) => alternatives.map((pieces) => pieces.join('')).join('|')),
    piece: fc.oneof(
      { maxDepth: 2 },
      fc.tuple(fc.constantFrom(...atoms), fc.constantFrom(...repeats)).map((parts) => parts.join('')),
      fc.constantFrom('a', 'b', '^', '$', '\\b'),
      fc.tuple(tie('choice'), fc.constantFrom(...repeats)).map(([inner, repeat]) => `(${inner})${repeat}`),
      fc.tuple(fc.constantFrom('=', '!', '<=', '<!'), tie('choice')).map(([kind, inner]) => `(?${kind}${inner})`),
    ),
  }));
  const text = fc.string({ unit: fc.constantFrom(...'aaabbAé😀 {\n\n', '\r\n'), maxLength: 30, size: 'max' });
  await fc.assert(
    fc.asyncProperty(choice, text, fc.boolean(), async (pattern, content, ignore_case) => {
      writeFileSync(join(root, 'f'), content);
      const lines = content ? content.replace(/\r?\n$/, '').split(/\r?\n/) : [];
      const regex = new RegExp(pattern, ignore_case ? 'i' : '');
      const rows = lines.flatMap((line, index) => (regex.test(line) ? `f:${index + 1}:${line}` : []));
      expect(await searchFiles(workspace, { pattern, ignore_case }, unlimited)).toBe(rows.join('\n') || 'No matches.');
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a search says what it could not look into, and goes through files in the order of their names', async () => {
  const { root, workspace } = scratch();
  mkdirSync(join(root, 'a/'.repeat(101)), { recursive: true });
  for (const name of ['a/b', 'a.txt', 'a0', `${'a/'.repeat(101)}deep`]) writeFileSync(join(root, name), 'x');
  writeFileSync(join(root, 'large'), `${'-\n'.repeat(200_000)}x`);
  writeFileSync(join(root, 'oversized'), 'x'.repeat(maxFileBytes + 1));
  expect(await searchFiles(workspace, { pattern: 'x' }, unlimited)).toBe(
    'a.txt:1:x\na/b:1:x\na0:1:x\nlarge:200001:x\n[2 binary, oversized or unreadable files were not searched.]',
  );
});

test('an oversized file is refused', async () => {
  const { root, workspace } = scratch();
  writeFileSync(join(root, 'big'), '');
  truncateSync(join(root, 'big'), maxFileBytes + 1);
  await expect(readText(workspace, 'big')).rejects.toThrow('over the limit');
});

test.runIf(process.platform === 'linux')('a folder that keeps being swapped for a link never leads out', async () => {
  const { dir, root, workspace } = scratch();
  mkdirSync(join(dir, 'outside'));
  writeFileSync(join(dir, 'outside/file'), 'outside');
  mkdirSync(join(root, 'real'));
  writeFileSync(join(root, 'real/file'), 'inside');
  const swap = `
    fs.symlinkSync('../outside', 'link');
    console.log('ready');
    for (;;) for (const name of ['real', 'link']) {
      try { fs.renameSync(name, 'door'); fs.renameSync('door', name); }
      catch { try { fs.rmSync('door', { recursive: true, force: true }); } catch {} }
    }`;
  const swapper = spawn(process.execPath, ['-e', swap], { cwd: root });
  await once(swapper.stdout, 'data');
  const read = new Set<string>();
  try {
    for (let round = 0; round < 600; round++) {
      read.add(await readInside(workspace, 'door/file', 100).then(String, () => 'refused'));
      if (round % 2 === 0) read.add(await searchFiles(workspace, { pattern: 'outside' }, unlimited));
      await writeInside(workspace, 'door/planted', 'x').catch(() => {});
    }
  } finally {
    swapper.kill('SIGKILL');
    await once(swapper, 'close');
  }
  expect(read).toContain('refused');
  expect([...read].join()).not.toContain('outside');
  expect(readdirSync(join(dir, 'outside'))).toEqual(['file']);
});
