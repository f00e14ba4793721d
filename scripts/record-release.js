// Records what a release stores with work under way, for test/store/upgrade.test.ts to open. It needs PostgreSQL.
// Usage: node scripts/record-release.js FOLDER, where FOLDER holds that release's source after `npm ci`.
import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error("Give the folder that holds the release's source.");
  process.exit(2);
}
const { version } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const released = 'test/store/released';
const ours = resolve(import.meta.dirname, '..', released);
const target = join(ours, version);

mkdirSync(target, { recursive: true });
copyFileSync(join(ours, 'scene.js'), join(folder, released, 'scene.js'));
copyFileSync(join(ours, 'recorder.js'), join(folder, released, 'recorder.test.ts'));
execFileSync('npx', ['vitest', 'run', `${released}/recorder.test.ts`], {
  cwd: folder,
  env: { ...process.env, ERRAND_RECORD_TO: target },
  stdio: 'inherit',
});
