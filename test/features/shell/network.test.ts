import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { readAudit } from '../../../src/authority/audit.ts';
import { setUpConnections } from '../../../src/util/connections.ts';
import { call, noCards, until } from '../../kit/index.ts';
import { lacksProxy, startProxy } from '../../kit/proxy.ts';
import { startSite } from '../web/site.ts';
import { lacksSandbox, openShell } from './kit.ts';

const lacksPip = spawnSync('/usr/bin/python3', ['-m', 'pip', '--version']).status !== 0;

/** Serves the files of a folder. A sandbox keeps 127.0.0.1 for itself, so this takes the next address. */
async function openNetwork(options = {}) {
  const settings = { 'shell.privateAddresses': true, ...options.settings };
  const shell = await openShell({ config: {}, ...options, settings });
  const served = join(shell.dir, 'served');
  mkdirSync(served);
  writeFileSync(join(served, 'tea'), 'Sencha');
  const requests = [];
  const server = createServer(({ url }, response) => {
    requests.push(url);
    const path = join(served, url.split('?')[0]);
    if (url === '/away') response.writeHead(302, { location: `http://127.0.0.3:${server.address().port}/` }).end();
    else if (existsSync(path)) response.end(readFileSync(path));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const host = `127.0.0.2:${server.address().port}`;
  /** Presses these buttons on the cards as they come, and gives what the model was told. */
  async function run(command, more = {}, ...labels) {
    const result = shell.bash(command, more);
    for (const label of labels) {
      await shell.dm.card('approval').press(label);
      await shell.bot.settle();
    }
    return result;
  }
  const audited = async (event) => (await readAudit(shell.bot.core.store, 100)).filter((each) => each.event === event);
  return {
    ...shell,
    served,
    requests,
    host,
    run,
    audited,
    needs: [`network(${host})`],
    curl: `curl -sS http://${host}/tea`,
  };
}

describe.skipIf(lacksSandbox)('network by host', () => {
  test('one card covers a command and its host, and npm, git and curl work through the proxy', async () => {
    const { run, served, host, needs, curl, audited, read } = await openNetwork();
    const manifest = { name: 'tiny', version: '1.0.0' };
    mkdirSync(join(served, 'package'));
    writeFileSync(join(served, 'package/package.json'), JSON.stringify(manifest));
    const versions = { '1.0.0': { ...manifest, dist: { tarball: `http://${host}/tiny.tgz` } } };
    writeFileSync(join(served, 'tiny'), JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }));
    const prepare = `tar czf tiny.tgz package && cd package && git init -q && git add . &&
      git -c user.name=a -c user.email=a@b commit -qm First && git update-server-info`;
    execFileSync('sh', ['-c', prepare], { cwd: served });

    // An npm that is installed outside the system's folders is not in the sandbox.
    const hasNpm = ['/usr/bin/npm', '/usr/local/bin/npm'].some(existsSync);
    const npm = `npm install -s --no-audit --prefix . --registry http://${host} tiny`;
    const commands = [
      curl,
      `${curl} --proxytunnel`,
      `git clone -q http://${host}/package/.git copy`,
      ...(hasNpm ? [npm] : []),
    ];
    expect(await run(commands.join(' && '), { needs }, 'Approve')).toBe('Exit code 0.\nSenchaSencha');
    expect(read('copy/package.json')).toContain('tiny');
    if (hasNpm) expect(read('node_modules/tiny/package.json')).toContain('tiny');
    expect(await audited('requested')).toMatchObject([{ detail: expect.stringContaining(`connect to: ${host}`) }]);
  });

  test.skipIf(lacksPip)('pip works through the proxy', async () => {
    const { run, served, host, needs, read } = await openNetwork();
    const info = join(served, 'tiny-1.dist-info');
    mkdirSync(info);
    writeFileSync(join(info, 'METADATA'), 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n');
    writeFileSync(join(info, 'WHEEL'), 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n');
    writeFileSync(join(info, 'RECORD'), '');
    execFileSync('/usr/bin/python3', ['-m', 'zipfile', '-c', 'tiny-1-py3-none-any.whl', info], { cwd: served });
    const pip = `/usr/bin/python3 -m pip install -q --no-index --target lib http://${host}/tiny-1-py3-none-any.whl`;
    expect(await run(pip, { needs }, 'Approve')).toContain('Exit code 0');
    expect(read('lib/tiny-1.dist-info/METADATA')).toContain('tiny');
  });

  test('a blocked host raises one card, and after Always allow none, with each use in the audit log', async () => {
    const { run, curl, host, audited } = await openNetwork({ settings: { permissionMode: 'auto' } });
    const first = await run(`${curl} & ${curl}; wait`, {}, 'Always allow');
    expect(first).toBe(`Exit code 0. Network: ${host} was blocked, and the owner then allowed it.\nSenchaSencha`);
    // The slower of those two connections may already have used the grant.
    const earlier = (await audited('used')).length;
    expect(await run(curl)).toBe('Exit code 0.\nSencha');
    expect(await audited('requested')).toHaveLength(1);
    expect((await audited('used')).slice(earlier)).toMatchObject([
      { detail: expect.stringContaining(`bash: ${host}`) },
    ]);
  });

  test('needs that nobody approved open nothing, and a grant for a task ends with it', async () => {
    const { run, curl, needs, requests, host } = await openNetwork({ settings: { permissionMode: 'auto' } });
    expect(await run(`${curl}; ${curl}`, { needs }, 'Deny')).toContain(
      `${host} was blocked or not reached: the owner denied`,
    );
    expect(requests).toEqual([]);
    expect(await run(curl, {}, 'Allow for this task')).toContain('Sencha');
    expect(await run(curl, {}, 'Deny')).not.toContain('Sencha');
  });

  test('neither a redirect nor a way round the proxy reaches anything else', async () => {
    const { run, curl, host, needs, requests } = await openNetwork();
    const result = await run(`${curl} --noproxy '*'; curl -sL http://${host}/away`, { needs }, 'Approve', 'Deny');
    expect(result).toMatch(/Network: 127.0.0.3:\d+ was blocked.*(Failed to|Couldn't) connect/s);
    expect(requests).toEqual(['/away']);
  });

  test('a granted host at a private address is refused after DNS, until the owner lists it', async () => {
    const { run, dm } = await openNetwork({ settings: { 'shell.privateAddresses': false } });
    const site = await startSite((_, response) => response.end('Sencha'));
    const curl = `curl -sS --noproxy '' http://localhost:${site.port}`;
    const needs = ['network(localhost)'];
    expect(await run(`${curl}; ${curl} -p`, { needs }, 'Approve')).toContain('localhost is a private or local address');
    expect(site.connections).toBe(0);
    await dm.asks(`/session.set web.privateHosts localhost:${site.port}`);
    expect(await run(curl, { needs }, 'Approve')).toContain('Sencha');
  });

  test('output is from outside only if the command connected', async () => {
    const { run, curl, dm, audited } = await openNetwork({ config: noCards });
    await run('echo one');
    await run('echo two');
    expect(await audited('requested')).toEqual([]);
    await run(curl, {}, 'Approve');
    await dm.says(call('bash', { command: 'echo three' }));
    expect((await dm.card('echo three').find()).text).toContain("a tool's result");
  });

  test('the model hears of an answer that came after the command gave up, and a stop closes the card', async () => {
    const { bash, curl, dm, read, audited } = await openNetwork({ settings: { permissionMode: 'auto' } });
    const result = bash(`${curl} -m 1; echo > done`);
    await until(() => read('done'), 'curl to give up');
    await dm.card('wants to connect').press('Allow for this task');
    expect(await result).toContain('the owner then allowed it');
    await bash(curl, { background: true });
    await dm.card('wants to connect').find();
    await dm.asks('/stop all');
    await expect.poll(() => audited('cancelled')).toHaveLength(1);
  });

  test('unattended work fails with needs_human', async () => {
    const { dm, curl, host, requests } = await openNetwork({ config: noCards, settings: { unattended: true } });
    await dm.says(call('bash', { command: curl }));
    await dm.sees(`needs_human: network(${host})`);
    expect(requests).toEqual([]);
  });

  test('a need that is no host is refused', async () => {
    const { run } = await openNetwork();
    expect(await run('true', { needs: ['pypi.org'] })).toContain('network(example.com)');
  });

  test.skipIf(lacksProxy)(
    "HTTPS goes on through Errand's own proxy, whose password the command never sees",
    async () => {
      const proxy = await startProxy();
      onTestFinished(() => setUpConnections({ except: [] }));
      const { run, desk } = await openNetwork({ config: { proxy: proxy.url } });
      const page = await proxy.publish('page', (await startSite((_, response) => response.end('Sencha'))).url);
      copyFileSync(proxy.certificate, join(desk, 'ca.pem'));
      const command = `curl -sS --cacert ca.pem ${page}; env | grep -c sesame`;
      expect(await run(command, { needs: ['network(*.errand.test)'] }, 'Approve')).toContain('Sencha0');
      expect(proxy.requests()).toEqual([`CONNECT ${new URL(page).host}`]);
    },
  );
});
