import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { askAndApprove, hearTheResult, vendorModel } from '../core/main-job.ts';
import { Chat, Member } from '../kit/dialogue.ts';
import { buildProcessWorld } from '../kit/index.ts';
import { ProcessBot } from '../kit/process-bot.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { reconfigure } from './backup/kit.ts';

const repository = resolve(import.meta.dirname, '../..');
const manifest = JSON.parse(fs.readFileSync(join(repository, 'package.json'), 'utf8'));

/** Packs a copy without its scripts: `prepare` would rebuild `dist` under the other tests. */
function pack(): string {
  const copy = scratchFolder();
  const filter = (path: string) => !/^(node_modules|\.git|data|test)$/.test(relative(repository, path));
  fs.cpSync(repository, copy, { recursive: true, filter });
  fs.writeFileSync(join(copy, 'package.json'), JSON.stringify({ ...manifest, scripts: {} }));
  for (const secret of ['config/.env', 'config/errand.yaml']) fs.writeFileSync(join(copy, secret), '');
  return join(copy, execFileSync('npm', ['pack', '--silent', '--offline'], { cwd: copy, encoding: 'utf8' }).trim());
}

/** Beside links to its declared dependencies and no others. */
function unpack(file: string, project: string): string {
  const installed = join(project, 'node_modules', manifest.name);
  fs.mkdirSync(installed, { recursive: true });
  execFileSync('tar', ['-xzf', file, '--strip-components=1', '-C', installed]);
  for (const name of [...Object.keys(manifest.dependencies), '@types/node']) {
    fs.mkdirSync(dirname(join(project, 'node_modules', name)), { recursive: true });
    fs.symlinkSync(join(repository, 'node_modules', name), join(project, 'node_modules', name));
  }
  return installed;
}

test('the packed file has types and no secrets, runs the main job from ~/.errand, and serves the console', async () => {
  const home = scratchFolder();
  const installed = unpack(pack(), home);
  expect(fs.readdirSync(join(installed, 'config'))).toEqual(['errand.example.yaml']);

  const plugin = `import type { Plugin } from 'errand-bot';
    export const right: Plugin = () => ({ name: 'mine' });
    // @ts-expect-error
    export const wrong: Plugin = () => ({ name: 1 });`;
  fs.writeFileSync(join(home, 'plugin.mts'), plugin);
  const tsc = [join(repository, 'node_modules/typescript/bin/tsc'), '--noEmit', '--strict', '--module', 'nodenext'];
  const checked = spawnSync(process.execPath, [...tsc, '--types', 'node', 'plugin.mts'], {
    cwd: home,
    encoding: 'utf8',
  });
  expect(checked).toMatchObject({ status: 0, stdout: '' });

  execFileSync(process.execPath, ['--input-type=module', '--eval', "import 'errand-bot'"], { cwd: home });

  const world = await buildProcessWorld({ model: vendorModel, config: { console: { port: 0 } } });
  reconfigure(world, { dataDir: undefined });
  fs.cpSync(world.configFile, join(home, '.errand/errand.yaml'));
  const bot = new ProcessBot('', join(home, '.errand/data'), { HOME: home });
  bot.command = [join(installed, manifest.bin.errand), 'start'];
  onTestFinished(() => bot.stop());
  await bot.start();
  const stage = { platform: world.platform, bot };
  const [owner, alice] = [world.owner, world.alice].map(({ account }) => new Member(stage, account));
  const cast = { owner, alice, group: new Chat(stage, world.group.room) };
  await askAndApprove(cast);
  await hearTheResult(cast);

  const { url, token } = JSON.parse(fs.readFileSync(join(home, '.errand/data/console.json'), 'utf8'));
  const get = (path: string) => fetch(new URL(path, url), { headers: { authorization: `Bearer ${token}` } });
  const [, script = 'no script'] = /<script[^>]* src="([^"]+)"/.exec(await (await get('/')).text()) ?? [];
  expect((await get(script)).headers.get('content-type')).toContain('javascript');
  expect(await (await get('/api/sessions')).json()).toMatchObject({
    items: expect.arrayContaining([expect.objectContaining({ name: 'Team' })]),
  });
});
