import { chmodSync, existsSync, rmSync } from 'node:fs';
import { fail, inProject, recordBuild, recordInstall, run, sourcesChangedAt } from './project.js';

const tsc = inProject('node_modules/typescript/bin/tsc');
const vite = inProject('node_modules/vite/bin/vite.js');
const viteConfig = inProject('src/console/web/vite.config.ts');
const command = inProject('dist/cli/main.js');

// npm passes -g on to the install that prepares a git dependency, which then gets no compiler.
if (!existsSync(tsc) && process.env.npm_config_global === 'true') {
  fail(
    'npm cannot build Errand during "install -g". Leave out -g, or install the file that "npm pack" makes in a clone.',
  );
}
if (!existsSync(tsc)) fail('Building needs the development dependencies. Run "npm ci --include=dev".');

// npm runs this script at the end of an install. Noting that spares `npm start` a second one.
if (['ci', 'install'].includes(process.env.npm_command)) recordInstall();

// Taken first, so that a file saved during the build is built next time.
const changedAt = sourcesChangedAt();
rmSync(inProject('dist'), { recursive: true, force: true });
run(process.execPath, [tsc], 'The source did not compile.');
run(process.execPath, [inProject('scripts/bundle.js')], 'The source could not be bundled.');
run(process.execPath, [vite, 'build', '--config', viteConfig, '--logLevel', 'warn'], 'The console did not build.');
chmodSync(command, 0o755);
recordBuild(changedAt);
