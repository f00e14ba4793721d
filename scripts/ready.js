// Brings a clone to the point where it can run, and does nothing if it is there already.
import { fail, inProject, needsBuild, needsInstall, recordInstall, run } from './project.js';

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 20)) {
  fail(`Errand needs Node 20.20 or newer, and this is ${process.version}.`);
}

if (needsInstall()) {
  console.error('Installing dependencies. This takes a few minutes if SQLite has to be compiled.');
  const failure = 'The install failed. If SQLite did not compile, install python3, make and g++, and try again.';
  run('npm', ['ci', '--include=dev', '--no-audit', '--no-fund'], failure, { shell: process.platform === 'win32' });
  recordInstall();
}

if (needsBuild()) {
  console.error('Building.');
  run(process.execPath, [inProject('scripts/build.js')], 'Errand cannot run until it builds.');
}
