// What models write in `needs`.
import fc from 'fast-check';
import picomatch from 'picomatch';
import { expect, test } from 'vitest';
import { covers, narrowestNeed, readNeed, spellNeed } from '../../src/authority/grants/needs.ts';
import { matchesPathGlob } from '../../src/util/glob.ts';
import { damaged, runs, soup, Verdicts } from './kit.ts';

const joined = (pieces: string[]) => {
  const name = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 2 }).map((each) => each.join(''));
  return fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join('/'));
};

test('a path pattern covers what it does in a well-known library', () => {
  const globs = joined(['a', 'b', '.c', '*', '?', '{a,b}', '[a-b]', '[^a]', 'GLOBSTAR']).map((glob) =>
    glob.replace(/\*+/g, '*').replace(/[^/]*GLOBSTAR[^/]*/g, '**'),
  );
  let matches = 0;
  const property = fc.property(joined(['a', 'b', '.c']), globs, (path, glob) => {
    // The library lets `a/**` cover `a` itself, but not `*/**`.
    fc.pre(!/\*\/\*\*$/.test(glob));
    const isMatch = matchesPathGlob(path, glob);
    matches += Number(isMatch);
    expect(isMatch).toBe(picomatch.isMatch(path, glob, { dot: true }));
  });
  fc.assert(property, runs(3000));
  expect(matches).toBeGreaterThan(100);
});

test('the narrowest need covers its own file, whatever the folder is called', () => {
  const property = fc.property(soup(['a', '**', '{a,b}', '[id]', '(x)'], 4), (name) => {
    const target = { type: 'file', value: `top/x${name.replaceAll('/', '').replaceAll('..', '')}/file` } as const;
    const need = narrowestNeed('t', target);
    expect(covers(need, 't', target)).toBe(true);
    expect(covers(need, 't', { ...target, value: 'top/xother/file' })).toBe(false);
  });
  fc.assert(property, runs(1000));
});

test('a need is refused, or can be spelled so that it reads again', async () => {
  const tools = [
    { name: 'bash', grant: { pattern: 'command' } },
    { name: 'read_file', grant: { pattern: 'path' } },
  ];
  const words = ['*', '**', '/', '..', ':80', 'a', ';', 'https://'];
  const entries = ['bash(git log *)', 'read_file(src/**)', 'network(*.example.org)'].map((each) =>
    damaged(each, words),
  );
  const verdicts = new Verdicts();
  const property = fc.asyncProperty(fc.oneof(...entries), async (entry) => {
    const need = await verdicts.of(() => readNeed(entry, tools));
    if (need) expect(readNeed(spellNeed(need), tools).tool).toBe(need.tool);
  });
  await fc.assert(property, runs(2000));
  expect(verdicts.areMixed).toBe(true);
});
