import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { call, noCards } from '../../kit/index.ts';
import { lacksSandbox, openShell } from './kit.ts';

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(lacksSandbox && !process.env.CI)('in the sandbox (needs bubblewrap)', () => {
  test('a command sees its workspace, and no config, database, home, key or other workspace', async () => {
    vi.stubEnv('SOME_KEY', 'very-private');
    const { bash, configFile, dataDir, owner, group } = await openShell({
      config: noCards,
      settings: { workspace: '' },
    });
    await owner.in(group).asks(`@bot ${call('write_file', { path: 'theirs', content: 'x' })}`);
    expect(await bash(`echo hi > mine; find ${dataDir} -type f -printf '%f '`)).toBe('Exit code 0.\nmine');
    for (const path of [configFile, join(dataDir, 'errand.db'), homedir(), '/etc/shadow'])
      expect(await bash(`ls -d ${path}`)).toContain('No such file');
    expect(await bash('cat /proc/*/environ 2>/dev/null | grep -c SOME_KEY')).toBe('Exit code 1.\n0');
    expect(await bash('ls /proc/$$/fd; :')).toBe('Exit code 0.\n0\n1\n2');
    expect(await bash('touch /usr/x /x')).toMatch(/Read-only.*Read-only/s);
  });

  test('the network is closed until shell.network opens it', async () => {
    const server = createServer((socket) => socket.end('reached')).listen(0, '127.0.0.1');
    onTestFinished(() => void server.close());
    await once(server, 'listening');
    const knock = `cat </dev/tcp/127.0.0.1/${(server.address() as AddressInfo).port}`;
    const { bash, dm } = await openShell({ config: noCards });
    expect(await bash(knock)).toContain('refused');
    await dm.asks('/session.set shell.network on');
    expect(await bash(knock)).toBe('Exit code 0.\nreached');
  });

  test('config and data stay covered in a workspace that holds them', async () => {
    const { bash, configFile, dir } = await openShell({
      config: { ...noCards, dataDir: 'var/data' },
      settings: { workspace: '.' },
    });
    const before = readFileSync(configFile, 'utf8');
    expect(await bash('touch mine; find . -type f')).toBe('Exit code 0.\n./mine');
    await bash('echo x > config/errand.yaml; mv config c; mv var v; umount config');
    expect(await bash('find . -type f')).toBe('Exit code 0.\n./mine');
    expect(readFileSync(configFile, 'utf8')).toBe(before);
    expect(existsSync(join(dir, 'var/data/errand.db'))).toBe(true);
  });

  test("a worktree can commit, but cannot touch its repository's files, branches, hooks or config", async () => {
    const { bash, dir, desk } = await openShell({
      config: noCards,
      settings: { workspace: 'repo/.errand/worktrees/agent-1' },
    });
    const repo = join(dir, 'repo');
    const git = 'git -c user.name=T -c user.email=t@example.com';
    const outside = (script: string) => execFileSync('bash', ['-c', script], { cwd: repo, encoding: 'utf8' });
    outside(`git init -qb main; ${git} commit -qm first --allow-empty; git worktree add -qb errand/agent-1 ${desk}`);
    outside('git worktree add -q ../other; git gc -q; touch theirs');
    expect(await bash(`touch a; git add a; git commit -qm second`)).toMatch(/^Exit code 0/);
    expect(outside('git log -1 --format=%s/%an errand/agent-1')).toBe('second/Errand\n');
    await bash(`git update-ref refs/heads/main HEAD; git tag v1; rm -rf ${repo}/.git/{objects/pack,worktrees/other}`);
    expect(outside('git log --format=%s main; git tag; git -C ../other log --format=%s')).toBe('first\nfirst\n');
    expect(await bash(`touch ${repo}/.git/hooks/x ${repo}/.git/config; cat ${repo}/theirs`)).toMatch(
      /Read-only.*Read-only.*No such file/s,
    );
  });

  test('a command that was shown as sandboxed does not run once the sandbox has gone', async () => {
    const { dm, dir, bot } = await openShell({ config: {} });
    await dm.asks(call('bash', { command: 'echo ran' }));
    mkdirSync(join(dir, 'bin'));
    writeFileSync(join(dir, 'bin/bwrap'), '#!/bin/sh\nexit 1', { mode: 0o755 });
    vi.stubEnv('PATH', `${join(dir, 'bin')}:${process.env.PATH}`);
    await bot.restart();
    await dm.card('sandboxed: true').approve();
    await dm.sees('Not run: it was allowed to run in a sandbox');
  });
});

test('without a working sandbox, each command needs its own card, whatever the policy', async () => {
  const { dm, dir } = await openShell({ config: noCards });
  mkdirSync(join(dir, 'bin'));
  writeFileSync(join(dir, 'bin/bwrap'), '#!/bin/sh\necho no namespaces >&2; exit 1', { mode: 0o755 });
  vi.stubEnv('PATH', `${join(dir, 'bin')}:${process.env.PATH}`);
  vi.stubEnv('SOME_KEY', 'very-private');
  await dm.says([call('bash', { command: 'echo "[$SOME_KEY]"' }), call('monitor', { command: 'true' })].join('\n'));
  await dm.sees('unsandboxed', { times: 2 });
  await dm.card('monitor').deny();
  await dm.card('echo').approve();
  await dm.sees('Exit code 0.\n[]');
});
