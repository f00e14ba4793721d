import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sortTests } from './projects.ts';
import { scratchFolder } from './scratch.ts';

// In pieces, so that this file is not sorted by them.
const spawning = `import { spawn } from 'node:${'child_process'}';`;
const mocking = `vi.${'mock'}('node:fs');`;

test('every test file is in one project, by what it and its own helpers use', () => {
  const dir = scratchFolder();
  const files = {
    'kit/index.ts': spawning,
    'a/helper.ts': `import { b } from './deeper.ts';`,
    'a/deeper.ts': `import { a } from './helper.ts';\n${spawning}`,
    'a/helped.test.ts': `import {\n  a,\n} from './helper.ts';`,
    'a/mocking.test.ts': `${spawning}\n${mocking}`,
    'a/plain.test.ts': `import { openWorld } from './index.ts';\nimport { gone } from './gone.ts';`,
    'a/spawning.test.ts': spawning,
    'real/server.test.ts': spawning,
  };
  for (const [path, source] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), source);
  }
  expect(sortTests(dir)).toEqual({
    'end-to-end': ['a/helped.test.ts', 'a/spawning.test.ts'],
    'in-process': ['a/plain.test.ts'],
    isolated: ['a/mocking.test.ts'],
  });
});
