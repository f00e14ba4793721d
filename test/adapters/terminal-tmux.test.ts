import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'vite';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';

const lacksTmux = spawnSync('tmux', ['-V']).status !== 0;
const eventually = (read) => expect.poll(read, { timeout: 20_000 });

describe.skipIf(lacksTmux && !process.env.CI)('on a real terminal (needs tmux)', () => {
  let dir = '';
  beforeAll(async () => {
    dir = mkdtempSync(join(tmpdir(), 'errand-tty-'));
    const ssr = join(import.meta.dirname, 'terminal-host.js');
    const rollupOptions = { output: { entryFileNames: 'host.mjs' } };
    await build({ configFile: false, logLevel: 'silent', build: { ssr, outDir: dir, rollupOptions } });
  });
  afterAll(() => rmSync(dir, { recursive: true, force: true }));

  async function open() {
    const home = mkdtempSync(join(dir, 'run-'));
    const tmux = (...args) =>
      execFileSync('tmux', ['-u', '-f', '/dev/null', '-S', join(home, 'tmux'), ...args], { encoding: 'utf8' });
    const server = createServer().listen(join(home, 'host'));
    const command = `'${process.execPath}' '${dir}/host.mjs' '${home}/host'; echo "exit $?"; cat`;
    tmux('new-session', '-d', '-x', '40', '-y', '12', 'sh', '-c', command);
    onTestFinished(() => {
      tmux('kill-server');
      server.close();
    });
    const [socket] = await once(server, 'connection');
    const emitted = [];
    createInterface({ input: socket }).on('line', (line) => emitted.push(JSON.parse(line)));
    // Everything since the greeting, scrollback included.
    const screen = () =>
      tmux('capture-pane', '-p', '-J', '-S', '-').replace(/ +$/gm, '').split('quits\n')[1]?.trimEnd();
    await eventually(screen).toBe('›');
    return {
      tmux,
      screen,
      emitted: () => emitted,
      keys: (...keys) => tmux('send-keys', ...keys),
      call: (...call) => socket.write(`${JSON.stringify(call)}\n`),
    };
  }

  test.each([
    ['before', ['discard', 'send']],
    ['after', ['send', 'discard']],
  ])('a long reply streams past a half-typed line and is shown once, discarded %s', async (_, order) => {
    const { keys, call, screen, emitted } = await open();
    const typed = 'a line that is longer than the screen is wide';
    const lines = Array.from({ length: 30 }, (_, index) => `${index} ${'字'.repeat(index)}.`);
    keys(typed, 'Left');
    await eventually(screen).toBe(`› ${typed}`);
    for (const index of lines.keys()) call('update', lines.slice(0, index + 1).join('\n'));
    await eventually(screen).toContain('29 字');
    call('print', 'A log line.');
    for (const method of order) call(method, { text: lines.join('\n'), markdown: true });
    await eventually(screen).toBe(`A log line.\n${lines.join('\n')}\n\n› ${typed}`);
    keys('X', 'Enter');
    await eventually(emitted).toEqual([`${typed.slice(0, -1)}Xe`]);
  });

  test('a line sent during a reply leaves no preview behind, and Esc stops', async () => {
    const { keys, call, screen, emitted } = await open();
    call('update', 'So far');
    await eventually(screen).toBe('So far\n›');
    keys('more', 'Enter');
    await eventually(screen).toBe('› more\nSo far\n›');
    keys('Escape');
    await eventually(emitted).toEqual(['more', '/stop']);
  });

  test('a paste is part of one message', async () => {
    const { keys, tmux, screen, emitted } = await open();
    keys('Fix: ');
    tmux('set-buffer', 'one\n\ttwo\nthree\n', ';', 'paste-buffer', '-p');
    await eventually(screen).toBe('› Fix: [paste 1: 3 lines]');
    keys('Enter');
    await eventually(emitted).toEqual(['Fix: one\n\ttwo\nthree']);
  });

  test('a card is answered only by a line begun after it', async () => {
    const { keys, call, screen, emitted } = await open();
    keys('y');
    await eventually(screen).toBe('› y');
    call('send', { text: 'Run it?', buttons: [{ label: 'Approve', data: 'approved' }] });
    await eventually(screen).toContain('You began this line');
    keys('Enter');
    await eventually(screen).toContain('Type a number');
    keys('y', 'Enter');
    await eventually(emitted).toEqual(['y', 'approved']);
    await eventually(screen).toBe('┃ Run it?\n┃ [1] Approve\n\n› y\n› y\n›');
  });

  test('Tab completes commands and their first argument', async () => {
    const { keys, screen } = await open();
    keys('/se', 'Tab', 'Tab', '.', 'Tab', 'l', 'Tab');
    await eventually(screen).toBe('/session  /session.set\n› /session.set language');
  });

  test.each(['C-c', 'C-d'])('%s quits and gives the terminal back', async (key) => {
    const { keys, screen } = await open();
    keys(key);
    await eventually(screen).toBe('exit 0');
    keys('echoed', 'Enter');
    await eventually(screen).toBe('exit 0\nechoed\nechoed');
  });
});
