import { createRequire } from 'node:module';
import { LRUCache } from 'lru-cache';
import type picomatch from 'picomatch';

const matchers = new LRUCache<string, (name: string) => boolean>({
  max: 1000,
  memoMethod(glob) {
    // Most configs have no glob, and then never load the library.
    const compile: typeof picomatch = createRequire(import.meta.url)('picomatch');
    return compile(glob, { dot: true, nocase: true, nonegate: true });
  },
});

/** `*` stands for any run of characters, and `?` for one. */
export function matchesGlob(name: string, globs: readonly string[]): boolean {
  return globs.some((glob) => glob !== '' && matchers.memo(glob)(name));
}
