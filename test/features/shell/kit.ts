import { execFileSync, spawnSync } from 'node:child_process';
import { randomInt } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { call, noCards, openWorld, until, type WorldOptions } from '../../kit/index.ts';

export const lacksSandbox = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status !== 0;

/** A command that runs until `release` is called. */
export const held = 'until [ -e go ]; do sleep 0.02; done';

export const unsandboxed = { ...noCards, shell: { sandbox: 'off' } };

export async function openShell(options: WorldOptions = {}) {
  // What an unsandboxed command prints is from outside, so the next call would need a card.
  const settings = { workspace: 'desk', ...(!options.config && { permissionMode: 'auto' }), ...options.settings };
  const world = await openWorld({ config: unsandboxed, ...options, settings });
  const desk = join(world.dir, settings.workspace);
  mkdirSync(desk, { recursive: true });
  const { dm } = world.owner;
  const results = () => dm.texts.filter((text) => text.includes('bash gave:'));
  return {
    ...world,
    dm,
    desk,
    release: () => writeFileSync(join(desk, 'go'), ''),
    read: (name: string) => (existsSync(join(desk, name)) ? readFileSync(join(desk, name), 'utf8') : undefined),
    /** Gives what the model was told. */
    async bash(command: string, more = {}) {
      const before = results().length;
      await dm.says(call('bash', { command, ...more }));
      await until(
        () => results().length > before,
        () => dm.explain('a result'),
      );
      return world.model.requests.findLast(({ results }) => results.length > 0)?.results.at(-1)?.text ?? '';
    },
  };
}

/** A `sleep` that can be told from every other process on the machine. */
export function sleeper() {
  const command = `sleep 100.${randomInt(1e9)}`;
  const count = () =>
    execFileSync('ps', ['-A', '-o', 'args='], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.trim() === command).length;
  return { command, count, reaches: (times: number) => until(() => count() === times, `${times} of ${command}`) };
}
