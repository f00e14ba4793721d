// A real tinyproxy on loopback. It sees a hosts file of its own and no DNS, so it can reach only the test's servers.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import { onTestFinished } from 'vitest';
import { freePort } from './ports.ts';
import { until } from './until.ts';

export const lacksProxy = spawnSync('bwrap', ['--ro-bind', '/', '/', 'tinyproxy', '-v']).status !== 0;

const names = ['model', 'chat', 'search', 'page', 'mcp'].map((name) => `${name}.errand.test`);

/** Has a process find no name but localhost, as on a network whose only way out is its proxy. */
export const withoutDns = `--import=data:text/javascript,${encodeURIComponent(`
  import dns from 'node:dns';
  const { lookup } = dns;
  dns.lookup = (name, ...rest) => /^(localhost|[\\d.]+)$/.test(name)
    ? lookup(name, ...rest)
    : process.nextTick(rest.at(-1), Object.assign(new Error('no DNS'), { code: 'ENOTFOUND' }));`)}`;

export async function startProxy() {
  const dir = mkdtempSync(join(tmpdir(), 'errand-proxy-'));
  const port = await freePort();
  const files = {
    hosts: `127.0.0.1 ${names.join(' ')}\n`,
    'nsswitch.conf': 'hosts: files\n',
    config: `Port ${port}\nListen 127.0.0.1\nLogLevel Info\nBasicAuth errand open-sesame\n`,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(dir, name), text);
  const shown = ['hosts', 'nsswitch.conf'].flatMap((name) => ['--ro-bind', join(dir, name), `/etc/${name}`]);
  const command = ['tinyproxy', '-d', '-c', join(dir, 'config')];
  const child = spawn('bwrap', ['--die-with-parent', '--dev-bind', '/', '/', ...shown, ...command]);
  let log = '';
  for (const output of [child.stdout, child.stderr]) output.on('data', (text) => (log += text));
  onTestFinished(() => {
    child.kill();
    rmSync(dir, { recursive: true });
  });

  const [key, certificate] = [join(dir, 'key.pem'), join(dir, 'certificate.pem')];
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=errand'.split(' ');
  const valid = `subjectAltName=${names.map((name) => `DNS:${name}`)}`;
  execFileSync('openssl', [...request, '-addext', valid, '-keyout', key, '-out', certificate], { stdio: 'ignore' });
  await until(
    () => log.includes('Accepting connections'),
    () => `tinyproxy to start: ${log}`,
  );

  /** Gives an HTTPS address under `name` for a server on loopback. That port takes plain connections too. */
  async function publish(name: string, address: string): Promise<string> {
    const url = new URL(address);
    const target = Number(url.port);
    const relay = (socket) => {
      const server = connect(target, '127.0.0.1').on('error', () => socket.destroy());
      socket.on('error', () => {}).on('close', () => server.destroy());
      socket.pipe(server).pipe(socket);
    };
    const secure = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) }, relay);
    const front = createServer((socket) =>
      socket
        .on('error', () => {})
        .once('data', (first) => {
          socket.pause().unshift(first);
          if (first[0] === 0x16) secure.emit('connection', socket);
          else relay(socket);
        }),
    );
    await once(front.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void front.close());
    return address.replace(url.origin, `https://${name}.errand.test:${front.address().port}`);
  }

  return {
    url: `http://errand:open-sesame@127.0.0.1:${port}`,
    certificate,
    publish,
    /** The first line of each request that it has had. */
    requests: () => [...log.matchAll(/Request \(file descriptor \d+\): (\S+ \S+)/g)].map(([, line]) => line),
  };
}
