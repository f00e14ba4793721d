import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { withMatcher } from '../../../src/features/workspace/find.ts';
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

test('a pattern that backtracks for ever is given up', async () => {
  const search = withMatcher({ signal: new AbortController().signal, timeoutMs: 300 }, (match) =>
    match(/^(a+)+$/, [[`${'a'.repeat(100)}!`]]),
  );
  await expect(search).rejects.toThrow('took too long');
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
      await writeInside(workspace, 'door/planted', 'x').catch(() => {});
    }
  } finally {
    swapper.kill('SIGKILL');
    await once(swapper, 'close');
  }
  expect(read).toContain('refused');
  expect(read).not.toContain('outside');
  expect(readdirSync(join(dir, 'outside'))).toEqual(['file']);
});
